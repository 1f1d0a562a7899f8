# So that a ScaledObject follows its StatefulSet when that is renamed.
nameReference:
  - kind: StatefulSet
    fieldSpecs:
      - {kind: ScaledObject, path: spec/scaleTargetRef/name}

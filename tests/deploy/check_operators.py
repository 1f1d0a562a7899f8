"""The objects of KEDA and the Prometheus Operator, against their schemas."""

import copy

import pytest
from cloudcoil.models.keda.v1alpha1 import ScaledObject
from cloudcoil.models.prometheus_operator.v1 import PrometheusRule, ServiceMonitor
from pydantic import ValidationError

from tests.deploy.check_kubernetes import OPERATORS_KINDS
from tests.deploy.manifests import kustomized, of_kind

SCHEMAS = {schema.__name__: schema for schema in (ScaledObject, ServiceMonitor, PrometheusRule)}


def validate(manifest):
    SCHEMAS[manifest["kind"]].model_validate(manifest, strict=True, extra="forbid", by_name=False)


@pytest.mark.parametrize("overlay", ["production", "platform"])
def test_they_fit_their_schemas(overlay):
    manifests = [each for each in kustomized(overlay) if each["kind"] in OPERATORS_KINDS]
    assert {each["kind"] for each in manifests} == SCHEMAS.keys()
    for manifest in manifests:
        validate(manifest)


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("ScaledObject", {"maxReplicas": 8}),
        ("ScaledObject", {"minReplicaCount": "1"}),
        ("ScaledObject", {"triggers": [{"type": "prometheus", "metadata": {"threshold": 48}}]}),
        ("ServiceMonitor", {"endpoints": [{"port": "http", "interval": "15 seconds"}]}),
        ("PrometheusRule", {"groups": [{"name": "a", "rules": [{"alert": "WithoutExpr"}]}]}),
    ],
)
def test_a_fault_would_be_refused(kind, fault):
    [manifest] = copy.deepcopy(of_kind("production", kind)).values()
    manifest["spec"] |= fault
    with pytest.raises(ValidationError, match=next(iter(fault))):
        validate(manifest)

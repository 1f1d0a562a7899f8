# One target for each image: sandbox, gateway, worker, tune and local. docs/deployment.md describes them.
#
# `hdflow serve --sandbox docker` uses Docker's classic builder. That builds every stage up to `sandbox`, and knows
# nothing that only BuildKit has, such as `RUN --mount` and `COPY --link`.

FROM python:3.11-slim-trixie AS base
RUN useradd --uid 10001 --user-group --create-home hdflow
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 HDFLOW_HOST=0.0.0.0
ENTRYPOINT ["hdflow"]
# Not urllib, which would send the probe to the container's HTTP proxy. The start period is for a model's download.
HEALTHCHECK --interval=10s --timeout=15s --start-period=30m CMD ["python", "-I", "-S", "-c", "\
import http.client, os, sys; \
server = http.client.HTTPConnection('127.0.0.1', int(os.environ['HDFLOW_PORT'])); \
server.request('GET', '/readyz'); \
sys.exit(server.getresponse().status != 200)"]

FROM base AS source
WORKDIR /src
COPY . .
RUN python -m venv --without-pip /opt/venv

FROM source AS role-packages
RUN pip --python /opt/venv install --no-cache-dir --constraint constraints.txt '.[otel]'

# The gateway and the sandbox share this layer, so a machine pulls it once.
FROM base AS role
COPY --from=role-packages /opt/venv /opt/venv

FROM role AS sandbox
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 && rm -rf /var/lib/apt/lists/*
USER 10001:10001
ENV HDFLOW_PORT=8002
EXPOSE 8002
CMD ["sandbox"]

FROM role AS gateway
USER 10001:10001
ENV HDFLOW_PORT=8000
EXPOSE 8000
CMD ["gateway"]

FROM role-packages AS worker-packages
RUN pip --python /opt/venv install --no-cache-dir --constraint constraints.txt '.[learn]'

# A preset's embedder is downloaded into the home folder. This image can also run `hdflow learn --sandbox-url`.
FROM base AS worker
COPY --from=worker-packages /opt/venv /opt/venv
USER 10001:10001
ENV HDFLOW_PORT=8001
EXPOSE 8001
CMD ["worker"]

FROM source AS tune-packages
RUN pip --python /opt/venv install --no-cache-dir --constraint constraints.txt --constraint constraints-tune.txt '.[tune]'

# PyTorch's wheels bring their own CUDA libraries. Triton compiles its kernels' launchers with gcc as it runs.
FROM base AS tune
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
COPY --from=tune-packages /opt/venv /opt/venv
USER 10001:10001
WORKDIR /home/hdflow
HEALTHCHECK NONE
CMD ["tune", "--help"]

FROM worker-packages AS local-packages
RUN pip --python /opt/venv install --no-cache-dir --constraint constraints.txt '.[local]'

# `hdflow serve` with llama.cpp. It is last, so that it is what a build with no target makes.
FROM base AS local
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 libseccomp2 && rm -rf /var/lib/apt/lists/*
COPY --from=local-packages /opt/venv /opt/venv
USER 10001:10001
ENV HDFLOW_PORT=8000
EXPOSE 8000
CMD ["serve"]

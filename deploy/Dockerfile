# From the repository's root: docker build -f deploy/Dockerfile -t morphtrace .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/morphtrace \
    && /opt/morphtrace/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
COPY --from=build /opt/morphtrace /opt/morphtrace
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data morphtrace \
    && install -d -o morphtrace -g morphtrace -m 700 /data
ENV PATH=/opt/morphtrace/bin:$PATH \
    MORPHTRACE_HOME=/data \
    MORPHTRACE_SERVER_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 4317 4318
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 4318); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["morphtrace"]
CMD ["serve"]

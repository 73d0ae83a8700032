FROM docker.io/library/python:3.11-slim-bookworm

RUN useradd --create-home --uid 10001 hopfield
ENV NUMBA_CACHE_DIR=/opt/kernels HOPFIELD_HEARTBEAT_FILE=/dev/shm/heartbeat

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[server]"

# The kernels are compiled for this processor. On another, each container compiles them again before it
# reports healthy. Every user may read them.
RUN python -c "import hopfield_core; hopfield_core.warm_up()" \
    && chown -R hopfield /opt/kernels \
    && chmod -R a+rX /opt/kernels /source/docker

# Kubernetes can tell that a user is not root only from a number.
USER 10001
WORKDIR /home/hopfield

EXPOSE 50051 8051
# Each kind of process keeps touching this file while it is healthy, whatever its port or TLS.
HEALTHCHECK --interval=5s --timeout=5s --start-period=180s \
    CMD find "$HOPFIELD_HEARTBEAT_FILE" -newermt '-5 seconds' | grep -q .
ENTRYPOINT ["sh", "/source/docker/entrypoint"]
CMD ["server"]

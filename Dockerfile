FROM docker.io/library/python:3.11-slim-bookworm

RUN useradd --create-home --uid 10001 hopfield
ENV NUMBA_CACHE_DIR=/home/hopfield/kernels

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[server]"

USER hopfield
WORKDIR /home/hopfield
# For this processor. On another, each container compiles again before it reports healthy.
RUN python -c "import hopfield_core; hopfield_core.warm_up()"

EXPOSE 50051
ENTRYPOINT ["hopfield"]
CMD ["server"]

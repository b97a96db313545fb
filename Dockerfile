FROM python:3.14-slim

# pg_dump, for `sightbench manage backup`
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY classification /src/classification
COPY webapp /src/webapp
COPY workers /src/workers
RUN pip install --no-cache-dir /src && rm -rf /src

RUN useradd --create-home --uid 1000 sightbench && install -d -o sightbench -m 700 /data
USER sightbench
ENV SIGHTBENCH_HOME=/data
VOLUME /data
EXPOSE 8000

ENTRYPOINT ["sightbench"]
CMD ["serve", "--host", "0.0.0.0"]

# From the top of the repository: docker build -f deploy/Dockerfile .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/torbel \
    && /opt/torbel/bin/pip install --no-cache-dir --constraint requirements.txt ".[mturk,parquet]"

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --home-dir /data torbel \
    && install -d -o torbel -g torbel -m 700 /data
COPY --from=build /opt/torbel /opt/torbel
ENV PATH=/opt/torbel/bin:$PATH TORBEL_HOME=/data TORBEL_LOG_FORMAT=json
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["torbel"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--json"]

FROM python:3.13-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 assay \
    && install --directory --owner assay --mode 700 /data

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[azure,bedrock,service]' && rm -rf /src

USER assay
WORKDIR /data
ENV ASSAY_HOME=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:3000/health')"]

# tini reaps the processes that git leaves behind.
ENTRYPOINT ["tini", "--", "assay"]
CMD ["serve", "--host", "0.0.0.0"]

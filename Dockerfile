FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/sentinel \
    && /opt/sentinel/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[otel]"
# The models go into the image, so that a container never needs the internet. The entailment
# model's original weights aren't needed once it is built.
ENV HF_HOME=/opt/models
RUN /opt/sentinel/bin/python -c "from sentinel.recall.search.encoder import Encoder; \
from sentinel.settings import Settings; Encoder(Settings().embedding_model).load()" \
    && /opt/sentinel/bin/python -m sentinel.llm.entailment.build \
    && rm -r /opt/models/hub/models--MoritzLaurer--* \
    && chmod -R a+rX /opt/models

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home sentinel && install -d -o sentinel -m 700 /backups
COPY --from=build /opt /opt
ENV PATH=/opt/sentinel/bin:$PATH HF_HOME=/opt/models HF_HUB_OFFLINE=1
USER 10001
WORKDIR /home/sentinel
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["sentinel"]
CMD ["serve", "--host", "0.0.0.0"]

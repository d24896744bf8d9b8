FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

COPY requirements.txt /src/
RUN pip install -r /src/requirements.txt

COPY . /src/
RUN pip install --no-deps /src \
    && useradd --system --uid 10001 --create-home --home-dir /data mashq

USER mashq
WORKDIR /data
# The site's files, and under .cache the models that it downloads.
ENV MASHQ_HOME=/data/site
VOLUME /data
EXPOSE 8000
CMD ["mashq", "up", "--host", "0.0.0.0"]

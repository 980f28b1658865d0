# hamwise as a container, which runs `watch` unless it is given another command. See docs/own-mailbox.md.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY src /source/src
RUN python3 -m venv /opt/hamwise \
    && /opt/hamwise/bin/pip install --quiet --no-cache-dir --constraint /source/requirements.lock \
        '/source[imap,web,postgres]'

FROM ${BASE}
COPY --from=build /opt/hamwise /opt/hamwise
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/hamwise hamwise \
    && install -d -o hamwise -g hamwise -m 700 /var/lib/hamwise
ENV PATH=/opt/hamwise/bin:$PATH HAMWISE_HOME=/var/lib/hamwise PYTHONUNBUFFERED=1
USER 10001
VOLUME /var/lib/hamwise
ENTRYPOINT ["hamwise"]
CMD ["watch"]

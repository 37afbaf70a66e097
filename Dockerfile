FROM python:3.13-slim

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --create-home tweetpulse

USER tweetpulse
WORKDIR /home/tweetpulse
ENTRYPOINT ["tweetpulse"]
CMD ["--help"]

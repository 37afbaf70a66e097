FROM python:3.13-slim

# Such as [gpu], for the trainer.
ARG EXTRAS=""
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS}" \
    && useradd --create-home tweetpulse

USER tweetpulse
WORKDIR /home/tweetpulse
ENTRYPOINT ["tweetpulse"]
CMD ["--help"]

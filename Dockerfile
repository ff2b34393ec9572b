FROM python:3.13-slim AS base
RUN useradd --create-home gridproof && install -d -o gridproof /home/gridproof/.cache
ENV PATH=/opt/gridproof/bin:$PATH
WORKDIR /home/gridproof
ENTRYPOINT ["gridproof"]

FROM base AS build
WORKDIR /source
COPY requirements.txt ./
RUN python -m venv /opt/gridproof \
    && /opt/gridproof/bin/pip install --no-cache-dir -r requirements.txt
COPY . ./
RUN /opt/gridproof/bin/pip install --no-cache-dir --no-deps .

# Workers that also run uploaded solutions. They need the compilers and the sandbox.
FROM base AS judge
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap default-jdk-headless g++ \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/gridproof /opt/gridproof
USER gridproof
CMD ["worker", "--judge"]

# The API and all other workers. This stage is last, so that it is the default.
FROM base AS service
COPY --from=build /opt/gridproof /opt/gridproof
USER gridproof
EXPOSE 8000
CMD ["up", "--host", "0.0.0.0"]

FROM python:3.14-slim-trixie AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source

COPY requirements/build.txt requirements/runtime.txt requirements/
RUN pip install --require-hashes -r requirements/build.txt \
 && python -m venv /opt/eigenlink \
 && /opt/eigenlink/bin/pip install --require-hashes -r requirements/runtime.txt

COPY pyproject.toml README.md ./
COPY core core
COPY service service
COPY worker worker
RUN python -m hatchling build --target wheel \
 && /opt/eigenlink/bin/pip install --no-deps dist/*.whl

FROM python:3.14-slim-trixie
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home eigenlink \
 && install -d -o eigenlink -g eigenlink -m 700 /var/cache/eigenlink
COPY --from=build /opt/eigenlink /opt/eigenlink
ENV PATH=/opt/eigenlink/bin:$PATH \
    EIGENLINK_CACHE_DIR=/var/cache/eigenlink \
    MPLCONFIGDIR=/tmp/matplotlib
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000
CMD ["eigenlink", "api", "--host", "0.0.0.0", "--port", "8000"]

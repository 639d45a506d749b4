FROM python:3.15-slim
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[postgres]" && adswitch compile && install -d -o nobody /data
USER nobody
ENV ADSWITCH_DATABASE=/data/adswitch.db
VOLUME /data
EXPOSE 8000
CMD ["adswitch", "serve", "--host", "0.0.0.0"]

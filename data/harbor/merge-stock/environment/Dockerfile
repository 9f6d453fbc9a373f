FROM docker.io/library/busybox:1.36
COPY stock /data/stock
WORKDIR /app

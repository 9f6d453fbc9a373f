FROM docker.io/library/busybox:1.36
WORKDIR /app
COPY access.log .

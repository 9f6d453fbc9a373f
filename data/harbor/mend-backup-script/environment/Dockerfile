FROM docker.io/library/busybox:1.36
WORKDIR /app
COPY backup.sh .
RUN chmod +x backup.sh

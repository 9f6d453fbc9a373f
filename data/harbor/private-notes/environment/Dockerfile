FROM docker.io/library/busybox:1.36
RUN mkdir -p /srv/notes && cd /srv/notes \
    && printf 'private\npay rise\n' >salary \
    && printf 'shopping\nprivate label tea\n' >list \
    && chown -R 1000 .

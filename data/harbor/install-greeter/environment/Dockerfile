FROM docker.io/library/busybox:1.36
RUN mkdir -p /usr/local/bin /etc/greeter/old \
    && printf 'language=en\ngreeting=Hello\n' >/etc/greeter/settings \
    && echo greeting=Hi >/etc/greeter/old/settings
WORKDIR /app

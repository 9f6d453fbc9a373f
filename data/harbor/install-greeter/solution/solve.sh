#!/bin/sh
sed -i 's/^greeting=.*/greeting=Welcome/' /etc/greeter/settings
rm -r /etc/greeter/old
printf '#!/bin/sh\n. /etc/greeter/settings\necho "$greeting $1"\n' >/usr/local/bin/greet
chmod 755 /usr/local/bin/greet

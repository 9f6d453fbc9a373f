#!/bin/sh
mkdir -m 700 private
for file in *; do
    if [ -f "$file" ] && [ "$(head -n 1 "$file")" = private ]; then mv "$file" private/; fi
done

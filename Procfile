web: torbel serve --host 0.0.0.0 --port $PORT --json
worker: torbel worker --json

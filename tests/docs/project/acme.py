"""The SDK that CONTRIBUTING.md teaches morphtrace to trace."""


class Client:
    def send(self, body):
        return {"model": body["model"], "text": "The seller pays."}

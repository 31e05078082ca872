"""Send the demo's customer messages through the support app, with tracing on."""

import os
import sys
from importlib.resources import files

import openai
import tomli

import morphtrace
from morphtrace.errors import UnavailableError
from morphtrace_app.demo.support_app import SupportApp

SERVICE = "support-demo"


def customer_messages() -> dict[str, str]:
    """Return the right team for each message."""
    by_team = tomli.loads(files(__package__).joinpath("messages.toml").read_text("utf-8"))
    return {message: team for team, messages in by_team.items() for message in messages}


def send_traffic(base_url: str, model: str, experiment: str, grammar: str | None) -> None:
    messages = customer_messages()
    morphtrace.init(service=SERVICE)
    try:
        with openai.OpenAI(base_url=base_url, api_key=os.getenv("OPENAI_API_KEY") or "-") as client:
            app = SupportApp(client, model, experiment, grammar)
            for number, message in enumerate(messages, 1):
                team, trace_id = app.route(f"customer-{number}", message)
                if team not in (None, messages[message]):
                    morphtrace.feedback(trace_id, "failure")  # the wrong team sends it back
                if number % 20 == 0:
                    print(f"{number} of {len(messages)} requests", file=sys.stderr)
    except openai.OpenAIError as error:
        raise UnavailableError(
            f"{model} did not answer ({type(error).__name__}): {error} "
            "Check OPENAI_BASE_URL, OPENAI_MODEL and OPENAI_API_KEY, or unset them."
        ) from None
    finally:
        morphtrace.shutdown()

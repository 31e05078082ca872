"""Response bodies in OpenAI's chat format."""

DONE = b"data: [DONE]\n\n"
HEAD = {"id": "c1", "created": 1, "model": "m-1"}
USAGE = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


def completion(text="Hello", finish="stop", **message):
    message = {"role": "assistant", "content": text, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {**HEAD, "object": "chat.completion", "choices": [choice], "usage": USAGE}


def chunk(text=None, finish=None, index=0, **delta):
    delta = {"role": "assistant", "content": text, **delta}
    choice = {"index": index, "delta": delta, "finish_reason": finish}
    return {**HEAD, "object": "chat.completion.chunk", "choices": [choice]}


def chunks(*texts):
    return [*map(chunk, texts), chunk(finish="stop"), DONE]

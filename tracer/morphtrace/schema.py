"""The span schema: OpenTelemetry's GenAI names where they exist, `morphtrace.*` elsewhere."""

from typing import Final, Literal

SpanKind = Literal["request", "llm", "embedding", "retrieval", "rerank", "tool", "other"]
Failure = Literal["timeout", "parse", "no_context", "other"]
FeedbackKind = Literal["complaint", "rollback", "success", "failure"]

SERVICE: Final = "service.name"

# A request
REQUEST: Final = "morphtrace.request"  # its name; marks the span as a request
REQUEST_INPUT: Final = "morphtrace.request.input"
REQUEST_OUTPUT: Final = "morphtrace.request.output"
USER: Final = "user.id"
CONVERSATION: Final = "gen_ai.conversation.id"

# A model call
OPERATION: Final = "gen_ai.operation.name"
PROVIDER: Final = "gen_ai.provider.name"
REQUEST_MODEL: Final = "gen_ai.request.model"
STREAM: Final = "gen_ai.request.stream"
RESPONSE_MODEL: Final = "gen_ai.response.model"
RESPONSE_ID: Final = "gen_ai.response.id"
FINISH_REASONS: Final = "gen_ai.response.finish_reasons"
TIME_TO_FIRST_CHUNK: Final = "gen_ai.response.time_to_first_chunk"  # seconds
TOOL_NAME: Final = "gen_ai.tool.name"
TOOL_CALL_ID: Final = "gen_ai.tool.call.id"
TOOL_ARGUMENTS: Final = "gen_ai.tool.call.arguments"
TOOL_RESULT: Final = "gen_ai.tool.call.result"

KIND_BY_OPERATION: Final[dict[str, SpanKind]] = {
    "chat": "llm",
    "text_completion": "llm",
    "generate_content": "llm",
    "embeddings": "embedding",
    "retrieval": "retrieval",
    "rerank": "rerank",
    "execute_tool": "tool",
}

# Sampling
TEMPERATURE: Final = "gen_ai.request.temperature"
TOP_P: Final = "gen_ai.request.top_p"
TOP_K: Final = "gen_ai.request.top_k"
MAX_TOKENS: Final = "gen_ai.request.max_tokens"
SEED: Final = "gen_ai.request.seed"
STOP_SEQUENCES: Final = "gen_ai.request.stop_sequences"
FREQUENCY_PENALTY: Final = "gen_ai.request.frequency_penalty"
PRESENCE_PENALTY: Final = "gen_ai.request.presence_penalty"
CHOICE_COUNT: Final = "gen_ai.request.choice.count"
API: Final = "morphtrace.api"  # the request's shape, such as "openai.chat" (assumed if absent)
PARAMETERS: Final = "morphtrace.parameters"  # JSON: the body's keys that have no name above
BODY_PATCH: Final = "morphtrace.body_patch"  # JSON: edits that make the rebuilt body exact
OUTPUT_TYPE: Final = "gen_ai.output.type"
EMBEDDING_DIMENSIONS: Final = "gen_ai.embeddings.dimension.count"
SERVER_ADDRESS: Final = "server.address"
SERVER_PORT: Final = "server.port"

# Prompt
PROMPT_NAME: Final = "gen_ai.prompt.name"
PROMPT_VERSION: Final = "gen_ai.prompt.version"
PROMPT_VARIABLES: Final = "morphtrace.prompt.variables"  # JSON
HASHED_VERSION_PREFIX: Final = "sha-"  # starts a version that was derived from the system prompt

# Tokens. Input tokens include the cached ones.
INPUT_TOKENS: Final = "gen_ai.usage.input_tokens"
OUTPUT_TOKENS: Final = "gen_ai.usage.output_tokens"
CACHE_READ_TOKENS: Final = "gen_ai.usage.cache_read.input_tokens"
CACHE_WRITE_TOKENS: Final = "gen_ai.usage.cache_creation.input_tokens"
REASONING_TOKENS: Final = "gen_ai.usage.reasoning.output_tokens"

# Content, as JSON strings
INPUT_MESSAGES: Final = "gen_ai.input.messages"
OUTPUT_MESSAGES: Final = "gen_ai.output.messages"
SYSTEM_INSTRUCTIONS: Final = "gen_ai.system_instructions"
TOOL_DEFINITIONS: Final = "gen_ai.tool.definitions"
PARSED: Final = "morphtrace.parsed"
TRUNCATED: Final = "morphtrace.truncated"  # names of attributes that were cut; bars replay
MAX_ATTRIBUTE_BYTES: Final = 1 << 20

# Retrieval and rerank
QUERY: Final = "gen_ai.retrieval.query.text"
RETRIEVAL_TOP_K: Final = "gen_ai.retrieval.top_k"
DOCUMENTS: Final = "gen_ai.retrieval.documents"  # JSON: [{id, score, content}] in rank order
DATA_SOURCE: Final = "gen_ai.data_source.id"

# The final context, on its own span and on the model calls made inside it
CONTEXT_CHUNK_IDS: Final = "morphtrace.context.chunk_ids"
CONTEXT_TEXT: Final = "morphtrace.context.text"
CONTEXT_TOKENS: Final = "morphtrace.context.tokens"
CONTEXT_TOKENS_ESTIMATED: Final = "morphtrace.context.tokens_estimated"

# Experiments: attributes of a span, or of one event for each exposure
EXPOSURE_EVENT: Final = "feature_flag.evaluation"
EXPERIMENT: Final = "feature_flag.key"
ARM: Final = "feature_flag.result.variant"
ARM_WEIGHTS: Final = "morphtrace.experiment.weights"  # JSON: {arm: share}

# Outcome
ERROR_TYPE: Final = "error.type"
FAILURE: Final = "morphtrace.failure"

# Feedback and reviews: a later span in the request's trace, never the request itself
FEEDBACK: Final = "morphtrace.feedback"  # a FeedbackKind
FEEDBACK_COMMENT: Final = "morphtrace.feedback.comment"
REVIEW: Final = "morphtrace.review"  # JSON: one filled rubric

# Evaluation traffic. A run is one trace, whose id is the run's: a root span with the result,
# and a child for each item (a fragile case, a scored case). Each call is a trace of its own.
RUN_ID: Final = "morphtrace.run.id"  # the mark: on every span of a run, and the baggage key
RUN_ARMS: Final = "morphtrace.run.arms"  # baggage only; JSON: {experiment: arm}
RUN_SIGNATURE: Final = "morphtrace.run.signature"  # baggage only, if a secret is set
RUN_KIND: Final = "morphtrace.run.kind"  # "gate" or "eval"
RUN_SUITE: Final = "morphtrace.run.suite"
RUN_TARGET: Final = "morphtrace.run.target"
RUN_SOURCE: Final = "morphtrace.run.source"  # "ci" or "scheduled"
RUN_RESULT: Final = "morphtrace.run.result"  # JSON: the result without its items
RUN_ITEM: Final = "morphtrace.run.item"  # JSON
RUN_ITEM_INDEX: Final = "morphtrace.run.item.index"
RUN_ITEM_GROUP: Final = "morphtrace.run.item.group"  # an operator or a failure cause

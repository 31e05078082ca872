"""Fetch a SmolLM2 model from the Hugging Face hub and write it as a GGUF file for llama.cpp."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from gguf import GGMLQuantizationType as Format
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

from morphtrace.errors import UnavailableError

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def download(name: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=FILES))
    except OSError as error:
        raise UnavailableError(
            f"could not download {name}: {str(error).splitlines()[0]}\n"
            "Set HF_ENDPOINT to a mirror, or OPENAI_BASE_URL and OPENAI_MODEL to your own model."
        ) from None


def convert(source: Path, destination: Path, weights: Format = Format.Q8_0) -> None:
    config = _read_json(source / "config.json")
    unfinished = destination.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    _add_architecture(writer, config)
    _add_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated_heads = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config["num_key_value_heads"],
    }
    tensors = safetensors.deserialize((source / FILES[-1]).read_bytes())  # type: ignore[no-untyped-call]
    for name, tensor in sorted(tensors):
        raw = np.frombuffer(tensor.pop("data"), np.uint8)
        values = gguf.dequantize(raw, Format.BF16).reshape(tensor["shape"])
        if heads := rotated_heads.get(name.split(".")[-2]):
            values = _interleave_halves(values, heads)
        stored = Format.F32 if values.ndim == 1 else weights
        writer.add_tensor(
            names[name.removesuffix(".weight")] + ".weight",
            gguf.quantize(values, stored),
            raw_dtype=stored,
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(destination)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _interleave_halves(values: NDArray[Any], heads: int) -> NDArray[Any]:
    # llama.cpp rotates neighbouring rows of a head; the source pairs its two halves.
    return values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(source / "tokenizer_config.json")["chat_template"])

"""Usage: tiny_models.py FOLDER. Makes tiny random Qwen models with the real processors' settings.

The server's own work then dominates, as it does beside a GPU. Nothing is downloaded.
"""

import sys
from pathlib import Path

import torch
import transformers as hf
from tokenizers.pre_tokenizers import ByteLevel

MARKERS = {
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
CHAT = (
    "{% for message in messages %}{{ message.role }}: "
    "{% if message.content is string %}{{ message.content }}{% else %}"
    "{% for part in message.content %}{% if part.type == 'text' %}{{ part.text }}{% else %}"
    "<|vision_start|><|{{ part.type }}_pad|><|vision_end|>{% endif %}{% endfor %}"
    "{% endif %}\n{% endfor %}assistant: "
)
TEXT = {
    "vocab_size": 320,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "max_position_embeddings": 131072,
    "bos_token_id": 256,
    "eos_token_id": 256,
    # Large weights, so that the answer depends on the pixels.
    "initializer_range": 0.2,
}
ROPE = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [6, 5, 5]}
VISION = {"depth": 1, "hidden_size": 32, "num_heads": 1, "initializer_range": 0.2}
WIDTHS = {"intermediate_size": 32, "out_hidden_size": 32}
QWEN2_SIZE = {"shortest_edge": 3136, "longest_edge": 12845056}


def byte_tokenizer():
    vocab = {token: n for n, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>"])}
    tokenizer = hf.Qwen2Tokenizer(vocab=vocab, merges=[], chat_template=CHAT)
    tokenizer.add_special_tokens({"additional_special_tokens": list(MARKERS.values())})
    return tokenizer


def qwen3(tokenizer, ids):
    rope = {**ROPE, "mrope_interleaved": True}
    config = hf.Qwen3VLConfig(
        text_config={**TEXT, "head_dim": 32, "rope_parameters": rope},
        vision_config={**VISION, **WIDTHS, "deepstack_visual_indexes": [0]},
        **ids,
    )
    shared = {"patch_size": 16, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    images = hf.Qwen2VLImageProcessor(
        size={"shortest_edge": 65536, "longest_edge": 16777216}, **shared
    )
    videos = hf.Qwen3VLVideoProcessor(
        size={"shortest_edge": 4096, "longest_edge": 25165824}, **shared
    )
    processor = hf.Qwen3VLProcessor(images, tokenizer, videos, chat_template=CHAT)
    return hf.Qwen3VLForConditionalGeneration(config), processor


def qwen2_processor(kind, tokenizer):
    images = hf.Qwen2VLImageProcessor(size=dict(QWEN2_SIZE))
    videos = hf.Qwen2VLVideoProcessor(size=dict(QWEN2_SIZE))
    return kind(images, tokenizer, videos, chat_template=CHAT)


def qwen25(tokenizer, ids):
    config = hf.Qwen2_5_VLConfig(
        text_config={**TEXT, "rope_parameters": dict(ROPE)},
        vision_config={**VISION, **WIDTHS, "fullatt_block_indexes": [], "tokens_per_second": 2},
        **ids,
    )
    processor = qwen2_processor(hf.Qwen2_5_VLProcessor, tokenizer)
    return hf.Qwen2_5_VLForConditionalGeneration(config), processor


def qwen2(tokenizer, ids):
    config = hf.Qwen2VLConfig(
        text_config={**TEXT, "rope_parameters": dict(ROPE)},
        vision_config={**VISION, "embed_dim": 32},
        **ids,
    )
    processor = qwen2_processor(hf.Qwen2VLProcessor, tokenizer)
    return hf.Qwen2VLForConditionalGeneration(config), processor


if __name__ == "__main__":
    torch.manual_seed(0)
    tokenizer = byte_tokenizer()
    ids = {name: tokenizer.convert_tokens_to_ids(token) for name, token in MARKERS.items()}
    for make in (qwen3, qwen25, qwen2):
        for part in make(tokenizer, ids):
            part.save_pretrained(Path(sys.argv[1], make.__name__))

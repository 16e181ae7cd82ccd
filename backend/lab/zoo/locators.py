"""Language models that are shown a picture, and answer with boxes around what was asked for."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from ...arrays import Array
from ...training.networks.weights import load_whole

LONGEST_ANSWER = 1024  # tokens
_CHAT = (
    "<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{user}<|im_end|>\n"
    "<|im_start|>assistant\n"
)
_SYSTEM = "You are a helpful assistant."
_NUMBER = r"(-?\d{1,6}(?:\.\d{1,9})?)"
# Not parsed as JSON: an answer may be fenced, chatty or cut short, and its whole boxes still count.
_JSON_BOX = re.compile(r"\[\s*" + r"\s*,\s*".join([_NUMBER] * 4) + r"\s*\]")
_TAGGED_BOX = re.compile("<box>" + f"<{_NUMBER}>" * 4 + "</box>")


class Locator(Protocol):
    def __init__(self, folder: Path, device: torch.device) -> None: ...

    def boxes(self, picture: Image.Image, phrases: Sequence[str]) -> Array:
        """Rows of left, top, right and bottom, as shares of the picture's sides."""


class Qwen:
    """Answers in the pixels of the picture as its processor resized it."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model = _load(transformers.Qwen2_5_VLForConditionalGeneration, folder, device)
        self._tokenizer = _tokenizer(folder, "<|image_pad|>", self._model.config.image_token_id)
        kind: Any = transformers.Qwen2VLImageProcessor
        self._processor = transformers.Qwen2_5_VLProcessor(  # type: ignore[no-untyped-call]
            kind.from_pretrained(folder), self._tokenizer, transformers.Qwen2VLVideoProcessor()
        )

    def boxes(self, picture: Image.Image, phrases: Sequence[str]) -> Array:
        question = (
            "<|vision_start|><|image_pad|><|vision_end|>Outline the position of each area of "
            f"{' or '.join(phrases)} and output all the coordinates in JSON format."
        )
        text = _CHAT.format(system=_SYSTEM, user=question)
        inputs = self._processor(text=[text], images=[picture], return_tensors="pt")
        patch = self._model.config.vision_config.patch_size
        _, height, width = (patch * inputs["image_grid_thw"][0]).tolist()
        answer = ask(self._model, self._tokenizer, **inputs.to(self._model.device))
        return np.asarray(_parse_boxes(_JSON_BOX, answer) / (width, height, width, height))


class LocateAnything:
    """Answers in thousandths. It is read a token at a time: its publisher's "slow" mode."""

    _CELL = "<IMG_CONTEXT>"

    def __init__(self, folder: Path, device: torch.device) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        text = {key: value for key, value in config["text_config"].items() if key[0] != "_"}
        self._cell_id = config["image_token_index"]
        self._tokenizer = _tokenizer(folder, self._CELL, self._cell_id)
        self._vision = MoonVit(folder, config["vision_config"], device)
        self._model = _load(
            transformers.Qwen2ForCausalLM,
            folder,
            device,
            config=transformers.Qwen2Config(**text),
            key_mapping={r"^language_model\.": ""},
        )

    def boxes(self, picture: Image.Image, phrases: Sequence[str]) -> Array:
        width, height = (side + -side % self._vision.cell for side in picture.size)
        pixels = np.array(picture.resize((width, height), Image.Resampling.BICUBIC))
        cells = self._vision(torch.from_numpy(pixels).permute(2, 0, 1) / 255)
        # Worded exactly as in its training, with the error of grammar.
        question = (
            f"<image 1><img>{self._CELL * len(cells)}</img>Locate all the instances that matches "
            f"the following description: {'</c>'.join(phrases)}."
        )
        text = _CHAT.format(system=_SYSTEM + "\n", user=question)
        inputs = self._tokenizer([text], return_tensors="pt").to(self._model.device)
        words = self._model.get_input_embeddings()(inputs["input_ids"])
        words[inputs["input_ids"] == self._cell_id] = cells.to(words)
        answer = ask(
            self._model, self._tokenizer, **inputs, inputs_embeds=words, repetition_penalty=1.1
        )
        return _parse_boxes(_TAGGED_BOX, answer) / 1000


class MoonVit:
    """LocateAnything's vision encoder and projector, run straight from the published tensors.

    The publisher's own code needs Transformers 4, and would have to be downloaded and trusted.
    """

    def __init__(self, folder: Path, config: Mapping[str, Any], device: torch.device) -> None:
        self._heads = config["num_attention_heads"]
        self._depth = config["num_hidden_layers"]
        self._patch: int = config["patch_size"]
        self.cell = 2 * self._patch  # the side that one token stands for
        self._tensors: dict[str, Tensor] = {}
        for shard in sorted(folder.glob("model*.safetensors")):
            with safe_open(shard, "pt", str(device)) as file:
                names = file.keys()
                for name in (n for n in names if n.startswith(("vision_model.", "mlp1."))):
                    self._tensors[name.removeprefix("vision_model.")] = file.get_tensor(name)
        self(torch.zeros(3, self.cell, self.cell))  # so that a missing tensor shows now

    def __call__(self, image: Tensor) -> Tensor:
        """[3, rows, columns] from 0 to 1, in whole cells, as [cells, the language's width]."""
        weight, bias = self._weight_and_bias("patch_embed.proj")
        patches = functional.conv2d((2 * image - 1)[None].to(weight), weight, bias, self._patch)
        rows, columns = patches.shape[2:]
        positions = self._tensors["patch_embed.pos_emb.weight"].permute(2, 0, 1)[None]
        patches = patches + functional.interpolate(positions, (rows, columns), mode="bicubic")
        tokens = patches[0].flatten(1).T
        rotations = _rotary_positions(rows, columns, tokens.shape[1] // self._heads).to(
            tokens.device
        )
        for block in (f"encoder.blocks.{number}" for number in range(self._depth)):
            tokens = tokens + self._attend(block, self._norm(f"{block}.norm0", tokens), rotations)
            hidden = self._linear(f"{block}.mlp.fc0", self._norm(f"{block}.norm1", tokens))
            hidden = functional.gelu(hidden, approximate="tanh")
            tokens = tokens + self._linear(f"{block}.mlp.fc1", hidden)
        tokens = self._norm("encoder.final_layernorm", tokens)
        cells = tokens.reshape(rows // 2, 2, columns // 2, 2, -1).transpose(1, 2)
        hidden = self._linear("mlp1.1", self._norm("mlp1.0", cells.flatten(2).flatten(0, 1)))
        return self._linear("mlp1.3", functional.gelu(hidden))

    def _attend(self, block: str, tokens: Tensor, rotations: Tensor) -> Tensor:
        packed = self._linear(f"{block}.wqkv", tokens).reshape(len(tokens), 3, self._heads, -1)
        packed = packed.permute(1, 2, 0, 3)[:, None]
        pairs = torch.view_as_complex(torch.unflatten(packed[:2].float(), -1, (-1, 2)).contiguous())
        queries, keys = torch.view_as_real(pairs * rotations).flatten(-2).to(tokens)
        mixed = functional.scaled_dot_product_attention(queries, keys, packed[2])
        return self._linear(f"{block}.wo", mixed[0].transpose(0, 1).flatten(1))

    def _linear(self, name: str, values: Tensor) -> Tensor:
        return functional.linear(values, *self._weight_and_bias(name))

    def _norm(self, name: str, values: Tensor) -> Tensor:
        return functional.layer_norm(values, values.shape[-1:], *self._weight_and_bias(name))

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]


def ask(model: Any, tokenizer: Any, **inputs: Any) -> str:
    """Decodes greedily, so that a tile always gets the same answer."""
    end = tokenizer.convert_tokens_to_ids("<|im_end|>")
    tokens = model.generate(
        **inputs,
        do_sample=False,
        use_cache=True,
        max_new_tokens=LONGEST_ANSWER,
        eos_token_id=end,
        pad_token_id=end,
    )
    return str(tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :]))


def _load(kind: Any, folder: Path, device: torch.device, **settings: Any) -> Any:
    """Accelerate takes the gigabytes straight to a GPU, and not through main memory."""
    return load_whole(kind, folder, device_map=None if device.type == "cpu" else device, **settings)


def _tokenizer(folder: Path, token: str, number: int) -> Any:
    tokenizer = transformers.Qwen2Tokenizer.from_pretrained(folder)  # nosec B615 (a local folder)
    if tokenizer.encode(token) != [number]:
        raise ValueError("the tokenizer is missing, or is another model's")
    return tokenizer


def _parse_boxes(pattern: re.Pattern[str], answer: str) -> Array:
    return np.array(pattern.findall(answer), float).reshape(-1, 4)


def _rotary_positions(rows: int, columns: int, width: int) -> Tensor:
    """Pairs of channels turn with the column and with the row, alternately."""
    positions = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).flip(1)
    rates = 10_000 ** -(torch.arange(0, width, 4) / width)
    return torch.exp(1j * (positions[:, None] * rates[:, None]).flatten(1))

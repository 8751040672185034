"""One training step of a transformer, exported from JAX as StableHLO."""

from typing import Any

import jax
import jax.numpy as jnp

LENGTH, WIDTH, HEADS = 32, 64, 4
SHAPES = {
    **dict.fromkeys("qkvo", (WIDTH, WIDTH)),
    "up": (WIDTH, 4 * WIDTH),
    "down": (4 * WIDTH, WIDTH),
    "first_gain": (WIDTH,),
    "second_gain": (WIDTH,),
}


def normalized(x: Any, gain: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    return centred / jnp.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * gain


def loss(layers: Any, x: Any, target: Any) -> Any:
    for layer in layers:
        h = normalized(x, layer["first_gain"])
        q, k, v = ((h @ layer[name]).reshape(LENGTH, HEADS, -1).transpose(1, 0, 2) for name in "qkv")
        scores = q @ k.transpose(0, 2, 1) / (WIDTH // HEADS) ** 0.5
        attention = jax.nn.softmax(jnp.where(jnp.tril(jnp.ones((LENGTH, LENGTH), bool)), scores, -1e9))
        x = x + (attention @ v).transpose(1, 0, 2).reshape(LENGTH, WIDTH) @ layer["o"]
        x = x + jax.nn.gelu(normalized(x, layer["second_gain"]) @ layer["up"]) @ layer["down"]
    return ((x - target) ** 2).mean()


def step(layers: Any, x: Any, target: Any) -> Any:
    value, gradients = jax.value_and_grad(loss)(layers, x, target)
    return value, gradients, jax.tree.map(lambda weight, gradient: weight - 0.01 * gradient, layers, gradients)


def export(layers: int) -> str:
    weights = [{name: jnp.zeros(shape) for name, shape in SHAPES.items()} for _ in range(layers)]
    data = jnp.zeros((LENGTH, WIDTH))
    return str(jax.jit(step).lower(weights, data, data).as_text())

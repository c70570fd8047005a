"""The CPU kernels that vLLM's official wheel lacks, in plain torch, for greedy sampling only."""

import torch


def platform():
    return "on_cpu_platform.Platform"


def register():
    from vllm import _cpu_ops

    for name, kernel in globals().items():
        if name.startswith("cpu_") or name.endswith("_cpu"):
            setattr(_cpu_ops, name, kernel)
    torch.ops._C.init_cpu_memory_env = lambda nodes: None
    torch.compiler.set_stance("force_eager")


def _each(requests, starts):
    """Each row of the batch, its request, and the span of its tokens."""
    bounds = starts.tolist()
    for row, request in enumerate(requests.tolist()):
        yield row, request, bounds[row], bounds[row + 1]


def gather_block_table_cpu(table, out, requests, num_blocks, padded):
    for row, request in enumerate(requests.tolist()):
        count = int(num_blocks[request])
        out[row, :count] = table[request, :count]


def compute_slot_mapping_cpu(table, slots, requests, starts, positions, size, enabled, pad):
    slots.fill_(pad)
    for _, request, start, end in _each(requests, starts) if enabled else ():
        span = positions[start:end]
        slots[start:end] = table[request][span // size].long() * size + span % size


def gumbel_sample_cpu(logits, *_):
    return logits.argmax(-1)


def prepare_prefill_inputs_cpu(ids, following, requests, starts, tokens, prefill, done):
    for _, request, start, end in _each(requests, starts):
        if (first := int(done[request])) < prefill[request]:
            ids[start:end] = tokens[request, first : first + end - start]


def prepare_pos_seq_lens_cpu(requests, starts, done, positions, lengths):
    lengths.zero_()
    for row, request, start, end in _each(requests, starts):
        first = int(done[request])
        lengths[row] = first + end - start
        positions[start:end] = torch.arange(first, first + end - start)


def combine_sampled_and_draft_tokens_cpu(ids, requests, last, starts, lengths, prefill, *_):
    for row, request, _, end in _each(requests, starts):
        if lengths[row] > prefill[request]:
            ids[end - 1] = last[request].item()
    return starts[1 : len(requests) + 1].long() - 1


def post_update_cpu(requests, done, last, counts, sampled, num, rejected, starts, tokens, total):
    for row, request in enumerate(requests.tolist()):
        if request < 0:
            continue
        if num[row] > 0:
            last[request] = tokens[request, int(total[request])] = sampled[row, 0]
            total[request] += 1
        length = 0 if starts is None else int(starts[row + 1] - starts[row])
        done[request] += length - int(rejected[row])


def prepare_mrope_positions_cpu(positions, known, delta, requests, starts, prefill, done):
    axes = positions.shape[0]
    for _, request, start, end in _each(requests, starts):
        first = int(done[request])
        last = first + end - start
        if first < prefill[request]:
            positions[:, start:end] = known[axes * request : axes * (request + 1), first:last]
        else:
            positions[:, start:end] = torch.arange(first, last) + delta[request]


def cpu_attn_get_scheduler_metadata(**_):
    return None


def cpu_attn_reshape_and_cache(key, value, key_cache, value_cache, slots, isa, **_):
    count = min(len(key), len(slots))
    is_used = slots[:count] >= 0
    used, size = slots[:count][is_used], key_cache.shape[2]
    key_cache[used // size, :, used % size] = key[:count][is_used]
    value_cache[used // size, :, used % size] = value[:count][is_used]


def cpu_attention_with_kv_cache(
    query, key_cache, value_cache, output, query_start_loc, seq_lens, scale, block_table, **_
):
    size = key_cache.shape[2]
    for row, _, start, end in _each(torch.arange(len(query_start_loc) - 1), query_start_loc):
        if start == end:
            continue
        length, new = int(seq_lens[row]), end - start
        blocks = block_table[row, : -(-length // size)].long()
        keys, values = (
            cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length]
            for cache in (key_cache, value_cache)
        )
        mask = None
        if new < length:
            mask = torch.arange(length) <= torch.arange(length - new, length)[:, None]
        attended = torch.nn.functional.scaled_dot_product_attention(
            query[start:end].transpose(0, 1)[None],
            keys,
            values,
            attn_mask=mask,
            is_causal=mask is None,
            scale=scale,
            enable_gqa=True,
        )
        output[start:end] = attended[0].transpose(0, 1).reshape(output[start:end].shape)

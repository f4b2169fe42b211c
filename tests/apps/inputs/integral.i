/* Every rank adds up its part of an integral for pi, and hands that in to rank 0. */
for (total = 0.0, lap = 1; lap <= 100; lap++) {
    x = span(mp_rank, mp_rank + 1, 500000 + lap) / mp_size;
    total += mp_handin(avg(4 / (1 + x * x)) / mp_size);
}
if (!mp_rank) write, format="result %.15f\n", total / 100;

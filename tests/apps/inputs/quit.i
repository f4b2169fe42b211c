/* Rank 0 runs this after integral.i. Without it, mpy would wait for commands. */
quit;

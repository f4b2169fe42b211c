# Rank 0 hands out batches of a bootstrap to whichever worker answers.
library(Rmpi)

world <- 0
batches <- 20
work <- 1
done <- 2

resample <- function(seed) {
    set.seed(seed)
    mean(replicate(200, median(sample(faithful$eruptions, replace = TRUE))))
}

if (mpi.comm.rank(world) == 0) {
    workers <- mpi.comm.size(world) - 1
    medians <- c()
    for (batch in seq_len(batches + workers)) {
        medians <- c(medians, mpi.recv.Robj(mpi.any.source(), mpi.any.tag(), world))
        worker <- mpi.get.sourcetag()[1]
        mpi.send.Robj(batch, worker, if (batch <= batches) work else done, world)
    }
    cat("result", format(sort(medians), digits = 15), "\n")
} else {
    answer <- NULL
    repeat {
        mpi.send.Robj(answer, 0, work, world)
        batch <- mpi.recv.Robj(0, mpi.any.tag(), world)
        if (mpi.get.sourcetag()[2] == done) break
        answer <- resample(batch)
    }
}
mpi.quit()

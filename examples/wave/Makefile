GRID = $(shell pkg-config --cflags --libs starpu-incremental-grid)

wave: wave.c wave.h
	$(CC) -O3 -Wall -Wextra $(CFLAGS) -o $@ $< $(GRID) -lm

wave-cuda: wave.c wave.cu wave.h
	nvcc -O3 -o $@ wave.c wave.cu $(GRID) -lm

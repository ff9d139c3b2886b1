// The board's edges: a map leaves or arrives over an I/O channel as it lies in memory, LinkBytes at a time.

#define QUOTED(name) #name
#define IO_NAME(name) QUOTED(name)

#ifdef LINK_OUT
channel ulong4 linkOut __attribute__((depth(16))) __attribute__((io(IO_NAME(LINK_OUT))));

TASK serialise(global const ulong4* restrict map, int words) {
    for (int word = 0; word < words; ++word)
        write_channel_intel(linkOut, map[word]);
}
#endif

#ifdef LINK_IN
channel ulong4 linkIn __attribute__((depth(16))) __attribute__((io(IO_NAME(LINK_IN))));

TASK deserialise(global ulong4* restrict maps, int first, int words) {
    for (int word = 0; word < words; ++word)
        maps[first + word] = read_channel_intel(linkIn);
}
#endif

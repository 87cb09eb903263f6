// libunwind's archive refers to these for compressed symbol tables and for resuming a frame. Neither is used,
// and a program should not have to link liblzma.
#define NEVER_CALLED(name) \
    void name(void);       \
    void name(void)        \
    {                      \
        __builtin_trap();  \
    }

NEVER_CALLED(lzma_index_buffer_decode)
NEVER_CALLED(lzma_index_end)
NEVER_CALLED(lzma_index_size)
NEVER_CALLED(lzma_index_uncompressed_size)
NEVER_CALLED(lzma_stream_buffer_decode)
NEVER_CALLED(lzma_stream_footer_decode)
NEVER_CALLED(_Ux86_64_setcontext)

// Uses the static library beside the host's zstd and zlib, and beside another Rust library.
#include <ndpress.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

uint32_t neighbour_sum(uint32_t count);

#define REQUIRE(condition) \
    if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1

static unsigned char text[50000], packed[100000], back[60000];

static size_t encode(const char *name) {
    const int64_t shape[] = {sizeof text};
    ndpress_codec *codec;
    size_t len = 0;
    ndpress_codec_new(NULL, name, &codec, NULL);
    ndpress_encode(codec, NDPRESS_UINT8, shape, 1, text, sizeof text, packed, sizeof packed, &len, NULL);
    ndpress_status status = ndpress_decode(codec, NDPRESS_UINT8, shape, 1, packed, len, back, sizeof back, NULL);
    ndpress_codec_free(codec);
    return status == NDPRESS_OK && memcmp(back, text, sizeof text) == 0 ? len : 0;
}

int main(void) {
    for (size_t i = 0; i < sizeof text; i++) text[i] = (unsigned char)(i * i % 251);
    REQUIRE(neighbour_sum(5) == 10);

    // The host gets its own zstd, not the one inside ndpress.
    REQUIRE(ZSTD_versionNumber() == ZSTD_VERSION_NUMBER);
    size_t len = ZSTD_compress(packed, sizeof packed, text, sizeof text, 1);
    REQUIRE(ZSTD_decompress(back, sizeof back, packed, len) == sizeof text);
    REQUIRE(encode("EXACT") > 0);

    z_stream stream = {.next_in = packed, .avail_in = (uInt)encode("GZIP"), .next_out = back, .avail_out = sizeof back};
    REQUIRE(strcmp(zlibVersion(), ZLIB_VERSION) == 0 && inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK);
    REQUIRE(inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_out > sizeof text);
    REQUIRE(memcmp(back + stream.total_out - sizeof text, text, sizeof text) == 0);
    return inflateEnd(&stream);
}

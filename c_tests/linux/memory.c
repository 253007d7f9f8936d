// Every codec and format on memory as hosts really hand it over, and under their floating-point settings.
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files.h"

// Every codec splits N floats among its threads.
enum { ROOM = 1 << 20, N = (1 << 20) + 1 };

static const ndpress_dtype floats[] = {NDPRESS_FLOAT16, NDPRESS_BFLOAT16, NDPRESS_FLOAT32, NDPRESS_FLOAT64};

// Two views of the same ROOM bytes, each between two pages that must not be touched.
typedef struct {
    unsigned char *writable;
    const unsigned char *read_only;
} region;

static unsigned char *fenced(FILE *file, int access) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *all = mmap(NULL, ROOM + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(all != MAP_FAILED && mmap(all + page, ROOM, access, MAP_SHARED | MAP_FIXED, fileno(file), 0) == all + page);
    return all + page;
}

static region new_region(void) {
    FILE *file = tmpfile();
    CHECK(file && ftruncate(fileno(file), ROOM) == 0);
    const region views = {fenced(file, PROT_READ | PROT_WRITE), fenced(file, PROT_READ)};
    fclose(file);
    return views;
}

// Puts the bytes at `place`, and returns them read-only.
static const void *sealed(region views, size_t place, const void *bytes, size_t len) {
    memcpy(views.writable + place, bytes, len);
    return views.read_only + place;
}

static void noise_as(ndpress_dtype dtype, int64_t count, void *dst) {
    static float values[ROOM / 8];
    ndpress_array *converted;
    noise(values, (size_t)count, (uint32_t)count);
    ndpress_array *array = vector_of(values, (size_t)count);
    OK(ndpress_array_convert(array, dtype, &converted, ERR));
    OK(ndpress_array_copy_to(converted, NDPRESS_ORDER_C, dst, ROOM, ERR));
    FREE_ARRAYS(array, converted);
}

static ndpress_context *context_at(const char *cpu, const char *threads) {
    ndpress_context *context;
    OK(ndpress_context_new(&context, ERR));
    OK(ndpress_context_set(context, "cpu", cpu, ERR));
    OK(ndpress_context_set(context, "threads", threads, ERR));
    return context;
}

// By `way`, a buffer starts at the fence, or at an odd address, or ends at the fence.
#define PLACE(len) (way < 2 ? way : ROOM - (len))

// The results must be those of the scalar code on ordinary memory.
static void check_placements(const ndpress_codec *codec, const ndpress_codec *scalar, ndpress_dtype dtype,
                             int64_t count) {
    static region input;
    static unsigned char *output, values[ROOM], payload[ROOM], decoded[ROOM];
    if (!output) input = new_region(), output = new_region().writable;
    const size_t len = (size_t)count * ndpress_dtype_size(dtype);
    size_t bound, payload_len, written;
    noise_as(dtype, count, values);
    OK(ndpress_encode_bound(codec, dtype, &count, 1, &bound, ERR));
    OK(ndpress_encode(scalar, dtype, &count, 1, values, len, payload, ROOM, &payload_len, ERR));
    OK(ndpress_decode(scalar, dtype, &count, 1, payload, payload_len, decoded, ROOM, ERR));
    CHECK(!ndpress_codec_is_lossless(codec) || memcmp(decoded, values, len) == 0);

    for (size_t way = 0; way < 3; way++) {
        const void *src = sealed(input, PLACE(len), values, len);
        OK(ndpress_encode(codec, dtype, &count, 1, src, len, output + PLACE(bound), bound, &written, ERR));
        CHECK(written == payload_len && memcmp(output + PLACE(bound), payload, written) == 0);
        src = sealed(input, PLACE(written), payload, written);
        OK(ndpress_decode(codec, dtype, &count, 1, src, written, output + PLACE(len), len, ERR));
        CHECK(memcmp(output + PLACE(len), decoded, len) == 0);
    }
}

TEST(read_only_guarded_and_unaligned_buffers_give_the_same_bytes) {
    static const char *const levels[] = {"scalar", "avx2", "auto"};
    static const int64_t longer[] = {255, 256, 1023, 4097, 33333};
    ndpress_context *reference = context_at("scalar", "1");
    for (size_t level = 0; level < COUNT(levels); level++) {
        ndpress_context *context = context_at(levels[level], "2");
        for (size_t c = 0; c < ndpress_context_codec_count(context); c++) {
            ndpress_codec *codec = usable_codec(context, c), *scalar = usable_codec(reference, c);
            for (size_t t = 0; t < COUNT(floats); t++) {
                for (int64_t count = 0; count <= 130; count++) check_placements(codec, scalar, floats[t], count);
                for (size_t i = 0; i < COUNT(longer); i++) check_placements(codec, scalar, floats[t], longer[i]);
            }
            ndpress_codec_free(codec);
            ndpress_codec_free(scalar);
        }
        ndpress_context_free(context);
    }
    ndpress_context_free(reference);
}

TEST(every_format_takes_read_only_guarded_and_unaligned_buffers) {
    static const float specials[] = {0x1p-149f, -0.0f, INFINITY, -INFINITY, NAN};
    static float values[33 * 31];
    const region input = new_region();
    unsigned char *output = new_region().writable;
    noise(values, COUNT(values), 5);
    memcpy(values, specials, sizeof specials);
    for (size_t f = 0; f < COUNT(formats); f++) {
        for (size_t way = 0; way < 3; way++) {
            const size_t len = sizeof values;
            ndpress_array *array;
            OK(ndpress_array_borrow(NDPRESS_FLOAT32, DIMS(33, 31), 'f', sealed(input, PLACE(len), values, len), len,
                                    NDPRESS_READ_ONLY, NULL, NULL, &array, ERR));
            ndpress_bytes *file = file_of(formats[f], array);
            ndpress_array_free(array);

            const size_t file_len = ndpress_bytes_len(file);
            const void *data = sealed(input, PLACE(file_len), ndpress_bytes_data(file), file_len);
            ndpress_reader *reader = new_reader(NULL, formats[f]);
            OK(ndpress_reader_open_memory(reader, data, file_len, NULL, NULL, ERR));
            OK(ndpress_reader_read_into(reader, NAME("array"), 'f', memset(output + PLACE(len), 0, len), len, ERR));
            CHECK(memcmp(output + PLACE(len), values, len) == 0);
            ndpress_reader_free(reader);
            ndpress_bytes_free(file);
        }
    }
}

TEST(one_two_and_eight_threads_give_the_same_bytes) {
    static const char *const threads[] = {"1", "2", "8"};
    static float values[N], decoded[COUNT(threads)][N];
    static unsigned char payloads[COUNT(threads)][5 * N];
    noise(values, N, 9);
    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        size_t lens[COUNT(threads)];
        for (size_t t = 0; t < COUNT(threads); t++) {
            ndpress_context *context = context_at("auto", threads[t]);
            ndpress_codec *codec = usable_codec(context, c);
            OK(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(N), values, sizeof values, payloads[t], sizeof *payloads,
                              &lens[t], ERR));
            OK(ndpress_decode(codec, NDPRESS_FLOAT32, DIMS(N), payloads[t], lens[t], decoded[t], sizeof *decoded, ERR));
            CHECK(lens[t] == lens[0] && memcmp(payloads[t], payloads[0], lens[0]) == 0);
            CHECK(memcmp(decoded[t], decoded[0], sizeof *decoded) == 0);
            ndpress_codec_free(codec);
            ndpress_context_free(context);
        }
    }
}

TEST(empty_arrays_need_no_pointer) {
    static const struct {
        int64_t shape[3];
        size_t rank;
    } empties[] = {{{0}, 1}, {{3, 0, 2}, 3}};
    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        ndpress_codec *codec = usable_codec(NULL, c);
        unsigned char payload[1024];
        size_t bound, len;
        for (size_t i = 0; i < COUNT(empties); i++) {
            const int64_t *shape = empties[i].shape;
            const size_t rank = empties[i].rank;
            ndpress_array *array, *back;
            OK(ndpress_encode_bound(codec, NDPRESS_FLOAT32, shape, rank, &bound, ERR));
            OK(ndpress_encode(codec, NDPRESS_FLOAT32, shape, rank, NULL, 0, bound ? payload : NULL, bound, &len, ERR));
            OK(ndpress_decode(codec, NDPRESS_FLOAT32, shape, rank, len ? payload : NULL, len, NULL, 0, ERR));
            OK(ndpress_array_borrow(NDPRESS_FLOAT32, shape, rank, 'c', NULL, 0, NDPRESS_READ_ONLY, NULL, NULL, &array,
                                    ERR));
            OK(ndpress_array_compress_in_place(array, codec, ERR));
            OK(ndpress_array_decompress(array, NDPRESS_NO_DTYPE, &back, ERR));
            OK(ndpress_array_copy_to(back, NDPRESS_ORDER_F, NULL, 0, ERR));
            CHECK(has_shape(back, shape, rank));
            FREE_ARRAYS(array, back);
        }
        float zero = 0, scalar = 1;
        OK(ndpress_encode(codec, NDPRESS_FLOAT32, NULL, 0, &zero, 4, payload, sizeof payload, &len, ERR));
        OK(ndpress_decode(codec, NDPRESS_FLOAT32, NULL, 0, payload, len, &scalar, 4, ERR));
        CHECK(scalar == 0);
        ndpress_codec_free(codec);
    }
}

// The floating-point control register, and its bits that flush subnormals to zero and round toward zero.
#if defined(__x86_64__)
#include <xmmintrin.h>
enum { FAST_MATH = 0x8040 | 0x6000 };
static unsigned float_mode(void) { return _mm_getcsr() & ~0x3Fu; }
static void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
enum { FAST_MATH = 1 << 24 | 3 << 22 };
static unsigned float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (unsigned)mode;
}
static void set_float_mode(unsigned mode) { __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode)); }
#else
#error "add this processor's floating-point control register"
#endif

TEST(the_hosts_flush_to_zero_mode_changes_nothing) {
    static const float specials[] = {0x1p-149f, -0x1.8p-130f, 0x1p-24f, -0.0f, 0.1f, 0x1p-126f,
                                     INFINITY, -INFINITY, NAN};
    static float values[N], decoded[2][N];
    static unsigned char payloads[2][5 * N];
    const unsigned usual = float_mode();
    // Only subnormals; then also normal values, and enough for the pool; then also values that are not finite.
    static const size_t kinds[] = {2, 6, 9}, counts[] = {5000, N, 5000};
    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        for (size_t k = 0; k < COUNT(kinds); k++) {
            ndpress_status statuses[2];
            size_t lens[2] = {0, 0};
            const int64_t count = (int64_t)counts[k];
            const size_t len = counts[k] * sizeof *values;
            for (size_t i = 0; i < counts[k]; i++) values[i] = specials[i % kinds[k]];
            for (int fast = 0; fast < 2; fast++) {
                // The pool's threads start in this mode too.
                set_float_mode(fast ? usual | FAST_MATH : usual);
                ndpress_context *context = context_at("auto", "2");
                ndpress_codec *codec = usable_codec(context, c);
                statuses[fast] = ndpress_encode(codec, NDPRESS_FLOAT32, &count, 1, values, len, payloads[fast],
                                                sizeof *payloads, &lens[fast], NULL);
                if (statuses[fast] == NDPRESS_OK) {
                    OK(ndpress_decode(codec, NDPRESS_FLOAT32, &count, 1, payloads[fast], lens[fast], decoded[fast], len,
                                      ERR));
                    CHECK(!ndpress_codec_is_lossless(codec) || memcmp(decoded[fast], values, len) == 0);
                }
                CHECK(float_mode() == (fast ? usual | FAST_MATH : usual));
                ndpress_codec_free(codec);
                ndpress_context_free(context);
            }
            set_float_mode(usual);
            // The block codecs refuse values that are not finite.
            CHECK(statuses[0] == statuses[1] && (statuses[0] == NDPRESS_OK || (kinds[k] == 9 && test_note[0] == 'Q')));
            if (statuses[0] != NDPRESS_OK) continue;
            CHECK(lens[0] == lens[1] && memcmp(payloads[0], payloads[1], lens[0]) == 0);
            CHECK(memcmp(decoded[0], decoded[1], len) == 0);
        }
    }
}

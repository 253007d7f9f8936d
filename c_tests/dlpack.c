// Who owns a DLPack tensor. tests/peers/test_dlpack.py checks the layout against NumPy.
#include "arrays.h"

// As in dlpack.h.
typedef struct {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} DLTensor;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *);
    uint64_t flags;
    DLTensor dl_tensor;
} DLManagedTensorVersioned;

static float values[] = {1, 2, 3, 4};

static void count_deletion(DLManagedTensorVersioned *tensor) { count_release(tensor->manager_ctx); }

// The last three of `values`.
static DLManagedTensorVersioned tensor_counting_in(int *deletions) {
    static const int64_t shape[] = {3};
    const DLTensor floats = {values, .device_type = 1, .ndim = 1, 2, 32, 1, shape, NULL, sizeof *values};
    return (DLManagedTensorVersioned){1, 0, deletions, count_deletion, 0, floats};
}

TEST(a_tensor_is_deleted_after_the_last_array_or_export_that_shares_it) {
    int deletions = 0;
    DLManagedTensorVersioned tensor = tensor_counting_in(&deletions), *exported;
    ndpress_array *array;
    OK(ndpress_array_from_dlpack(&tensor, &array, ERR));
    CHECK(holds(array, FLOATS(2, 3, 4), 0));
    OK(ndpress_array_to_dlpack(array, &exported, ERR));
    ndpress_array_free(array);
    CHECK(deletions == 0 && exported->dl_tensor.data == &values[1] && exported->dl_tensor.shape[0] == 3);
    exported->deleter(exported);
    CHECK(deletions == 1);
}

TEST(a_refused_tensor_stays_with_the_caller) {
    int deletions = 0;
    const DLManagedTensorVersioned sound = tensor_counting_in(&deletions);
    DLManagedTensorVersioned tensor;
    ndpress_array *array;
#define REFUSED(change, status, words) \
    (tensor = sound, tensor.change, FAILS(ndpress_array_from_dlpack(&tensor, &array, ERR), status, words))
    REFUSED(major = 2, NDPRESS_ERR_UNSUPPORTED, "DLPack 2.0");
    REFUSED(dl_tensor.device_type = 2, NDPRESS_ERR_UNSUPPORTED, "copy it to the CPU");
    REFUSED(dl_tensor.lanes = 4, NDPRESS_ERR_UNSUPPORTED, "4 lanes");
    REFUSED(dl_tensor.bits = 128, NDPRESS_ERR_UNSUPPORTED, "128 bits");
    REFUSED(dl_tensor.ndim = -1, NDPRESS_ERR_INVALID_ARGUMENT, "`ndim`");
    REFUSED(dl_tensor.ndim = 33, NDPRESS_ERR_LIMIT, "rank 33");
    REFUSED(dl_tensor.shape = NULL, NDPRESS_ERR_INVALID_ARGUMENT, "`shape` is NULL");
    REFUSED(dl_tensor.data = NULL, NDPRESS_ERR_INVALID_ARGUMENT, "`data` is NULL");
    static const int64_t wild_strides[] = {INT64_MAX, INT64_MIN, INT64_MAX / 4, INT64_MIN / 4};
    for (size_t i = 0; i < COUNT(wild_strides); i++) {
        tensor = sound, tensor.dl_tensor.strides = &wild_strides[i];
        const ndpress_status status = ndpress_array_from_dlpack(&tensor, &array, NULL);
        CHECK(status == NDPRESS_ERR_LIMIT || status == NDPRESS_ERR_INVALID_ARGUMENT);
    }
    CHECK(deletions == 0);
}

TEST(an_export_pins_its_array_until_it_is_deleted) {
    ndpress_codec *codec = codec_named(NULL, "NOOP");
    ndpress_array *array = counting(DIMS(3)), *back;
    struct DLManagedTensor *exported;
    OK(ndpress_array_to_dlpack_legacy(array, &exported, ERR));
    FAILS(ndpress_array_compress_in_place(array, codec, ERR), NDPRESS_ERR_INVALID_STATE, "address");
    OK(ndpress_array_from_dlpack_legacy(exported, &back, ERR));
    CHECK(equal(back, array, 0));
    FAILS(ndpress_array_to_dlpack_legacy(back, &exported, ERR), NDPRESS_ERR_INVALID_STATE, "read-only");
    ndpress_array_free(back);
    OK(ndpress_array_compress_in_place(array, codec, ERR));
    ndpress_array_free(array);
    ndpress_codec_free(codec);
}

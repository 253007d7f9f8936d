// Prints the first values of each tensor in a DL4J model, or in any other file that ndpress reads.
//
//   print_weights model.zip
#include <inttypes.h>
#include <ndpress.h>
#include <stdio.h>

static ndpress_status print_tensor(const ndpress_reader *reader, const ndpress_tensor_info *info, ndpress_error **err) {
    printf("%s: %s ", info->name, ndpress_dtype_name(info->dtype));
    for (size_t d = 0; d < info->rank; d++) printf("[%" PRId64 "]", info->shape[d]);
    printf(":");

    ndpress_array *array = NULL;
    ndpress_status status = NDPRESS_OK;
    const bool has_numbers = ndpress_dtype_size(info->dtype) > 0;
    if (has_numbers) status = ndpress_reader_read(reader, info->name, info->name_len, &array, err);
    for (int64_t i = 0; i < 6 && i < ndpress_array_count(array) && status == NDPRESS_OK; i++) {
        int64_t index[NDPRESS_MAX_RANK], rest = i;
        for (size_t d = info->rank; d-- > 0; rest /= info->shape[d]) index[d] = rest % info->shape[d];
        double value;
        status = ndpress_array_get(array, index, info->rank, NDPRESS_FLOAT64, &value, err);
        if (status == NDPRESS_OK) printf(" %g", value);
    }
    puts(info->count > 6 ? " ..." : "");
    ndpress_array_free(array);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: print_weights FILE\n", stderr);
        return 2;
    }
    ndpress_reader *reader;
    ndpress_error *err = NULL;
    ndpress_status status = ndpress_reader_new(NULL, &reader, &err);
    if (status == NDPRESS_OK) status = ndpress_reader_open_path(reader, argv[1], &err);
    for (size_t i = 0; status == NDPRESS_OK && i < ndpress_reader_tensor_count(reader); i++) {
        status = print_tensor(reader, ndpress_reader_tensor(reader, i), &err);
    }
    if (status != NDPRESS_OK) fprintf(stderr, "%s\n", ndpress_error_message(err));
    ndpress_error_free(err);
    ndpress_reader_free(reader);
    return status != NDPRESS_OK;
}

// ndpress: compression and serialization of n-dimensional arrays.
// SPDX-License-Identifier: Apache-2.0
//
// Constants and types come first, then the functions, in sections that start with "====". These rules hold for
// every function unless its comment says otherwise.
//
// Errors    A call that can fail returns an `ndpress_status` and takes `err` last. Unless `err` is NULL, `*err`
//           becomes NULL on success, or else an error to release with `ndpress_error_free`; what it held before is
//           neither read nor freed. A failed call leaves its handles and inputs as they were. No call aborts on bad
//           input, or when there is no memory for the elements, payload or file that it was asked for.
// Handles   A handle that arrives through `out` is yours, to release with its `_free`, which accepts NULL. After a
//           failure `*out` is NULL. Handles keep what they need alive, so they can be freed in any order. A pointer
//           that a function returns is borrowed from the handle, and is valid until that is freed.
// NULL      A NULL `context` is the process-wide default context. A pointer may be NULL if its length is 0. `err`,
//           `release` and `user` may be NULL. Any other NULL is `NDPRESS_ERR_INVALID_ARGUMENT`, or makes a call
//           without a status return 0, false or NULL.
// Memory    Elements and payloads may have any alignment, and are little-endian. Input is never written and must not
//           overlap output. No pointer is kept after the call. A `_len` counts bytes, and a `count` elements.
// Shapes    A shape is `rank` sizes, from 0 (a scalar) to `NDPRESS_MAX_RANK` of them. Strides and offsets count
//           elements. A negative `dimension` counts from the end. Nothing is limited to 2^31.
// Text      Text is UTF-8. Names and values that come from files may hold NUL, so they travel with a length: pass
//           `NDPRESS_NUL_TERMINATED` as the length of a C string. Text from ndpress is also followed by a NUL.
//           A `path` is a C string: any bytes on Unix, and UTF-8 elsewhere.
// Threads   Several threads may use one handle at once through functions that take it as `const`. The comment on
//           each handle's type says whether that holds for the others too. `_free` must be a handle's last call.
// Growth    If a struct that you allocate starts with `struct_size`, zero it and set that field to its `sizeof`.
//           The `sizeof` of every release is accepted, and fields beyond it are neither read nor written.
// Callbacks They may run on any thread. They must not throw, `longjmp`, or use the handles of the call that runs them.
//           Arrays and buffers are the exception: what would have to wait for that call, such as a write to the
//           array that it is reading, is `NDPRESS_ERR_INVALID_STATE`.

#ifndef NDPRESS_H
#define NDPRESS_H

// Generated from src/ffi/ by scripts/generate. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As the length of a name or text: it ends at its first NUL.
#define NDPRESS_NUL_TERMINATED SIZE_MAX

// Defined by dlpack.h, which you may include before or after this header.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

// The version of this header. A later library of the same SONAME runs every program built with it.
#define NDPRESS_VERSION_MAJOR 0

#define NDPRESS_VERSION_MINOR 2

#define NDPRESS_VERSION_PATCH 0

// The version as one number that grows with each release.
#define NDPRESS_VERSION_NUMBER (((NDPRESS_VERSION_MAJOR * 1000000) + (NDPRESS_VERSION_MINOR * 1000)) + NDPRESS_VERSION_PATCH)

// The most dimensions of an array.
#define NDPRESS_MAX_RANK 32

// The id of the HDF5 filter, for `H5Pset_filter` and `nc_def_var_filter`.
#define NDPRESS_HDF5_FILTER_ID 52804

// The number of parameters that `ndpress_hdf5_parameters` gives.
#define NDPRESS_HDF5_PARAMETER_COUNT 7

// As the `boundary` of `ndpress_gradient_encode_threshold`: every element may take a step.
#define NDPRESS_NO_BOUNDARY -1

// An n-dimensional array: a shape, strides, an offset and an order over a buffer. Those four never change. Views
// share the buffer, and see each other's writes. Every call on an array, `_free` aside, is safe from several
// threads at once.
typedef struct ndpress_array ndpress_array;

// A flat run of elements of one type, plain or compressed, which arrays share. Every call on a buffer, `_free`
// aside, is safe from several threads at once.
typedef struct ndpress_buffer ndpress_buffer;

// Bytes or text that a call hands to you. They never change.
typedef struct ndpress_bytes ndpress_bytes;

// A codec with its options, and the settings that its context had when it was made. `ndpress_codec_set` must not
// run beside another call on the same handle.
typedef struct ndpress_codec ndpress_codec;

// Settings, the codecs, the default codec and a private thread pool: ND4J's compressor. Every call on a context,
// `_free` aside, is safe from several threads at once.
typedef struct ndpress_context ndpress_context;

// A failure: its status, and a message that names the cause. It never changes.
typedef struct ndpress_error ndpress_error;

// A SameDiff graph, which ndpress loads, edits and saves but does not execute. A call that takes it without
// `const` must not run beside other calls on it.
typedef struct ndpress_graph ndpress_graph;

// A variable, a node or an updater state of a SameDiff graph. It is a copy: a graph changes only when the item is
// added to it, or replaces one of its own. Only arrays' elements are shared. `ndpress_item_set` must not run
// beside other calls on the same item.
typedef struct ndpress_item ndpress_item;

// What your codec is told about one call: the uncompressed data's type and shape, and the options. It is valid
// until the callback returns.
typedef struct ndpress_job ndpress_job;

// Reads the tensors of a file of any format. It is made, configured and then opened, once. After that, several
// threads may read at once. A call that takes it as non-const must not run beside any other.
typedef struct ndpress_reader ndpress_reader;

// The settings of what the `ndpress` command does to files. It can run any number of times, also on several threads
// at once. A call that takes it as non-const must not run beside any other.
typedef struct ndpress_task ndpress_task;

// The value of a field or a property in a graph: nothing, one element (rank 0), a list (rank 1), or a block in
// row-major order. It never changes.
typedef struct ndpress_value ndpress_value;

// Writes tensors to a file of any format. It is made, configured, opened, and then finished. A call that takes it
// as non-const must not run beside any other.
typedef struct ndpress_writer ndpress_writer;

// The outcome of a call: `NDPRESS_OK`, or one of `NDPRESS_ERR_*`. A later release may add more.
typedef int32_t ndpress_status;

// The type of an array's elements: `NDPRESS_BOOL` and so on. The numbers are those of SameDiff's DType, and types
// that it lacks start at 64. A later release may add more.
typedef int32_t ndpress_dtype;

// The order in which dense elements lie: `NDPRESS_ORDER_C` or `NDPRESS_ORDER_F`.
typedef int32_t ndpress_order;

// Describes one option of a codec. It comes in lists, so it never grows.
typedef struct {
    const char *key;
    // The value when it is not set, or NULL if there is none.
    const char *default_value;
    // One line for listings.
    const char *help;
} ndpress_option;

// What ndpress may do with borrowed memory: `NDPRESS_READ_ONLY` or `NDPRESS_WRITABLE`.
typedef int32_t ndpress_access;

// Tells you that ndpress is done with what you lent it. It runs once, on the thread that frees the last handle
// that needs the loan, and never if the call that took it failed. It may be NULL.
typedef void (*ndpress_release_fn)(void *user);

// An element-wise operation: one of `NDPRESS_OP_*`. Integers wrap around.
typedef int32_t ndpress_op;

// How far a result is from its original, from `ndpress_array_loss`.
typedef struct {
    size_t struct_size;
    // The largest absolute error, over the elements that are finite in both.
    double max_abs_error;
    // The root mean square of that error over that of the original: 0 is exact, and 1 is as bad as zeros.
    double relative_rmse;
    // The number of finite values that were clamped or became infinite.
    int64_t clamped;
    // The values that changed and are not finite in both, by what they are in the result. The errors leave them out.
    int64_t became_nan;
    int64_t became_infinite;
    int64_t became_finite;
} ndpress_loss;

// How the 1-D tensors along one dimension lie in the buffer, from `ndpress_plan_tensor_stats`. Strides may be
// negative, so "none" is told by a flag, not by ND4J's -1.
typedef struct {
    size_t struct_size;
    // Where tensor 0 starts.
    int64_t first_offset;
    // The number of tensors, and of elements in each.
    int64_t tensor_count;
    int64_t tensor_length;
    // From the start of one tensor to the start of the next, if `has_separation`.
    int64_t separation;
    // From one element of a tensor to the next, if `has_element_wise_stride`.
    int64_t element_wise_stride;
    // False if there are fewer than two tensors, or they are not evenly spaced. `ndpress_array_tensor_along` gives
    // each start.
    bool has_separation;
    // False if the array is empty.
    bool has_element_wise_stride;
} ndpress_tensor_stats;

// Describes a compressed buffer: ND4J's `CompressionDescriptor`.
typedef struct {
    size_t struct_size;
    // The codec's name in upper case, as a C string.
    char codec[65];
    // Whether that names a built-in codec rather than a registered one.
    bool is_built_in;
    bool is_lossless;
    // The element type. ND4J's 40-byte form lacks it, and gives `NDPRESS_NO_DTYPE`.
    ndpress_dtype dtype;
    // The number of elements.
    int64_t count;
    // The bytes in one element before compression; 0 for strings.
    size_t element_size;
    // The bytes before compression, and in the payload.
    size_t original_len;
    size_t compressed_len;
} ndpress_descriptor;

// What a frame says of itself. Set `struct_size` to the struct's sizeof.
typedef struct {
    size_t struct_size;
    ndpress_dtype dtype;
    ndpress_order order;
    size_t rank;
    int64_t shape[NDPRESS_MAX_RANK];
    // The bytes that decoding it gives.
    size_t nbytes;
    // The codec's name, in upper case, with a NUL after it.
    char codec[65];
    // Whether the codec comes with ndpress.
    bool is_built_in;
    // Whether decoding needs the base that it was made against.
    bool is_delta;
    // Whether `ndpress_decode_frame` gives each number with its highest byte first.
    bool is_big_endian;
} ndpress_frame_info;

// Tells whether your codec takes elements of a fixed-width type.
typedef bool (*ndpress_accepts_fn)(void *user, ndpress_dtype dtype);

// Checks the value of one of your codec's options as it is set. It need not keep it: each job brings the options.
typedef ndpress_status (*ndpress_configure_fn)(void *user, const char *key, const char *value, ndpress_error **err);

// Stores in `*bound` the most bytes that your codec writes for the job.
typedef ndpress_status (*ndpress_bound_fn)(void *user, const ndpress_job *job, size_t *bound, ndpress_error **err);

// Encodes `src`, which has exactly the job's elements, into `dst`, which has exactly the bound, and stores the
// payload's length in `*written`. Either may have any alignment.
typedef ndpress_status (*ndpress_encode_fn)(void *user,
                                            const ndpress_job *job,
                                            const void *src,
                                            size_t src_len,
                                            void *dst,
                                            size_t dst_len,
                                            size_t *written,
                                            ndpress_error **err);

// Decodes the payload `src` into `dst`, which has room for exactly the job's elements. The payload is untrusted.
// It must decode from the type and the element count alone, and one that is cut short or too long is an error.
typedef ndpress_status (*ndpress_decode_fn)(void *user,
                                            const ndpress_job *job,
                                            const void *src,
                                            size_t src_len,
                                            void *dst,
                                            size_t dst_len,
                                            ndpress_error **err);

// Your own codec, for `ndpress_context_register`. Several threads may be in its callbacks at once. A callback fails
// by returning a status, best through `ndpress_error_set`.
typedef struct {
    size_t struct_size;
    // 1 to 64 ASCII letters, digits, '_', '-' or '.'. Case does not matter.
    const char *name;
    // One line for listings, or NULL.
    const char *summary;
    bool is_lossless;
    // Setting any other key is an error. An option's `help` may be NULL here.
    const ndpress_option *options;
    size_t option_count;
    // If NULL, a lossless codec takes every type, and a lossy one float16, bfloat16, float32 and float64.
    ndpress_accepts_fn accepts;
    // If NULL, every value is accepted.
    ndpress_configure_fn configure;
    // These three are required.
    ndpress_bound_fn bound;
    ndpress_encode_fn encode;
    ndpress_decode_fn decode;
    // Runs when the context, and every handle that uses the codec, has been freed.
    ndpress_release_fn release;
    // The first argument of every callback.
    void *user;
} ndpress_codec_definition;

// A file format. It is never freed, and a later release may add fields at the end.
typedef struct {
    // The value of the option "format".
    const char *name;
    // The extensions that choose it for an output, without the dot.
    const char *const *extensions;
    size_t extension_count;
    // Whether ndpress writes it, as well as reads it.
    bool is_writable;
    // Whether its files have checksums, so that verifying can find damage in the data.
    bool is_checksummed;
} ndpress_format_info;

// Is told about once a MiB how many uncompressed bytes of one call are done, on the thread that made the call.
// `total` is 0 if it is not known. Returning false makes the call fail with `NDPRESS_ERR_CANCELLED`.
typedef bool (*ndpress_progress_fn)(void *user, uint64_t done, uint64_t total);

// Reads the next bytes, up to `dst_len`, and stores in `*filled` how many; 0 means the end. It fails by returning a
// status, best through `ndpress_error_set`.
typedef ndpress_status (*ndpress_read_fn)(void *user, void *dst, size_t dst_len, size_t *filled, ndpress_error **err);

// The same for the bytes from `offset`. Threads that use the reader at once may be in it at once.
typedef ndpress_status (*ndpress_read_at_fn)(void *user,
                                             uint64_t offset,
                                             void *dst,
                                             size_t dst_len,
                                             size_t *filled,
                                             ndpress_error **err);

// One range of a remote file: the `dst_len` bytes from `offset`, which lie inside the file.
typedef struct {
    uint64_t offset;
    void *dst;
    size_t dst_len;
} ndpress_range_request;

// Fills each of the `count` requests whole, in parallel if it can, or fails. Nothing may write to them once it has
// returned. Threads that use the reader at once may be in it at once.
typedef ndpress_status (*ndpress_fetch_fn)(void *user,
                                           const ndpress_range_request *requests,
                                           size_t count,
                                           ndpress_error **err);

// A key and its value. It comes in lists, so it never grows.
typedef struct {
    const char *key;
    size_t key_len;
    const char *value;
    size_t value_len;
} ndpress_pair;

// The tensor that another is stored against. A later release may add fields at the end.
typedef struct {
    // The base that holds it, by the file name that it had then, which may be empty. NULL for the same archive.
    const char *base;
    // Its name, with its path.
    const char *tensor;
    size_t tensor_len;
    // The bytes of elements that are taken from it as they are, and those that are stored as differences from it.
    uint64_t same_len;
    uint64_t difference_len;
} ndpress_dependency;

// A tensor in a file. It belongs to its reader, and a later release may add fields at the end.
typedef struct {
    // Its place in the file's list.
    size_t index;
    // The name to read it by. For a tensor from a folder, that is its file's path, a '/' and its own name.
    const char *name;
    size_t name_len;
    // The bytes of that path, or 0.
    size_t path_len;
    ndpress_dtype dtype;
    ndpress_order order;
    const int64_t *shape;
    size_t rank;
    // The strides as stored.
    const int64_t *strides;
    // The number of elements.
    int64_t count;
    // The bytes that reading it gives, and the bytes of its data in the file.
    size_t nbytes;
    uint64_t stored_len;
    // For `NDPRESS_OPAQUE`, the source format's name for the type, as in "safetensors:F4". Otherwise NULL.
    const char *type_text;
    // The codec's name, or NULL if the elements are stored as they are.
    const char *codec;
    // The options that the codec was given.
    const ndpress_pair *options;
    size_t option_count;
    // What its format says beyond all this, such as "nd4j.era", which the writer's option "era" takes.
    const ndpress_pair *notes;
    size_t note_count;
    // False if a lossy codec stored it.
    bool is_lossless;
    // The tensor that it shares its elements with or is a difference from, or NULL if it is stored by itself.
    const ndpress_dependency *dependency;
} ndpress_tensor_info;

// A file of a folder or an archive. It belongs to its reader, and a later release may add fields at the end.
typedef struct {
    // The path inside the folder, with '/' between its parts. It is empty if there was no folder.
    const char *path;
    size_t path_len;
    // The source file's format, which is "bytes" if it was not understood. NULL for a link, and for tensors that
    // were written to an archive directly.
    const char *format;
    // For a symbolic link inside the folder, its target. Otherwise NULL.
    const char *link;
    // The size of the source file, or of a zip file's entries together; 0 if it is not known.
    uint64_t source_len;
    // The bytes that it takes in the archive, or on disk. A second name for a file on disk takes none.
    uint64_t stored_len;
    // The permission bits of a file in a folder, such as 0644, or -1 if they are not known.
    int32_t mode;
    // Its text metadata.
    const ndpress_pair *metadata;
    size_t metadata_count;
} ndpress_member_info;

// Writes all of `src`, or fails.
typedef ndpress_status (*ndpress_write_fn)(void *user, const void *src, size_t src_len, ndpress_error **err);

// What all tensors of an archive take from one base. A later release may add fields at the end.
typedef struct {
    // The file name that the base had when the archive was written. It is empty if it had none.
    const char *name;
    // The bytes of elements that are taken from it as they are, and those that are stored as differences from it.
    uint64_t same_len;
    uint64_t difference_len;
} ndpress_base_use;

// The tensors of one element type, added up. It belongs to its reader, and a later release may add fields at the end.
typedef struct {
    // The type's name; for an opaque one, its `type_text`.
    const char *type_name;
    // The numbers of tensors and of their elements, and the bytes that reading them gives.
    uint64_t tensors;
    uint64_t elements;
    uint64_t nbytes;
} ndpress_type_total;

// The values of a tensor, from `ndpress_reader_statistics`. They are taken as float64, and the two parts of a complex
// element count as two.
typedef struct {
    size_t struct_size;
    // These four are of the finite values, and NaN if there are none.
    double min;
    double max;
    double mean;
    double rms;
    // The numbers of zeros and of infinities, of either sign, and of NaNs.
    int64_t zeros;
    int64_t nans;
    int64_t infinities;
} ndpress_statistics;

// What a task reads. Set just one of `path`, `data`, `read`, `read_at` and `fetch`. None is used after the call.
typedef struct {
    size_t struct_size;
    // A file or a folder.
    const char *path;
    // A file of `len` bytes in memory.
    const void *data;
    // Bytes that come once and in order, as from a pipe.
    ndpress_read_fn read;
    // `len` bytes that can be read in any order.
    ndpress_read_at_fn read_at;
    // `len` bytes that are slow to ask for, as for `ndpress_reader_open_remote`.
    ndpress_fetch_fn fetch;
    uint64_t len;
    // Is passed to the callback.
    void *user;
} ndpress_input;

// What a task writes. Set just one of `path`, `bytes` and `write`. A folder needs a path.
typedef struct {
    size_t struct_size;
    // A file or a folder, which appears only when it is complete.
    const char *path;
    // Memory: if the task succeeds, `*bytes` becomes the file, which is yours to free.
    ndpress_bytes **bytes;
    // Something that takes the bytes once and in order.
    ndpress_write_fn write;
    // Is passed to the callback.
    void *user;
} ndpress_output;

// One tensor of a report. A later release may add fields at the end.
typedef struct {
    // The tensor as it is stored: in the input for decompressing and verifying, and otherwise in the output.
    const ndpress_tensor_info *info;
    // What this task lost of it.
    const ndpress_loss *loss;
    // Whether this task gave it a lossy codec or another type, even if that lost nothing.
    bool is_rounded;
} ndpress_tensor_report;

// What a task did. It owns all that it points to, and a later release may add fields at the end.
typedef struct {
    // The bytes in the input and in the output.
    uint64_t input_len;
    uint64_t output_len;
    // The input's format, as `ndpress_reader_format` names it.
    const char *input_format;
    // Whether the option "remove_input" removed it.
    bool removed_input;
    // What the task lost of all tensors together.
    const ndpress_loss *loss;
    // The tensors that were written or checked.
    const ndpress_tensor_report *const *tensors;
    size_t tensor_count;
    // What the output lacks of the input, or what else the user should know. Show them.
    const char *const *warnings;
    size_t warning_count;
    // What the option "salvage" could not recover.
    const ndpress_error *const *damage;
    size_t damage_count;
    // What the archive that was written, restored or verified takes from each base.
    const ndpress_base_use *const *bases;
    size_t base_count;
    // The bytes of its tensors that it takes from its own earlier ones, as they are or with differences.
    uint64_t shared_len;
} ndpress_report;

// What became of a tensor between two inputs: one of `NDPRESS_CHANGE_*`.
typedef int32_t ndpress_change;

// One tensor that differs. A later release may add fields at the end.
typedef struct {
    // The shortest name that reads it, from the first input if that has it.
    const char *name;
    size_t name_len;
    ndpress_change change;
    // The tensor in each input, or NULL. Their `index` is the place in the diff's list.
    const ndpress_tensor_info *first;
    const ndpress_tensor_info *second;
    // For numbers of one shape, the elements that differ: in their bits, or in their values if the types differ.
    // Otherwise -1.
    int64_t changed_elements;
    // For numbers of one shape, how far the second is from the first.
    const ndpress_loss *loss;
} ndpress_tensor_diff;

// How the tensors of two inputs differ. It owns all that it points to, and a later release may add fields at the end.
typedef struct {
    // The tensors that differ: those of the first input in its order, and then those that only the second has.
    const ndpress_tensor_diff *const *tensors;
    size_t tensor_count;
    // The number of tensors that have the same type, shape and bits in both.
    size_t unchanged;
    // What was not compared.
    const char *const *warnings;
    size_t warning_count;
} ndpress_diff;

// What a value's elements are: `NDPRESS_VALUE_NULL` and so on.
typedef int32_t ndpress_value_kind;

// One of a graph's three lists: `NDPRESS_ITEM_VARIABLE` and so on.
typedef int32_t ndpress_item_kind;

// One of SameDiff's enumerations: `NDPRESS_FLAT_DTYPE` and so on.
typedef int32_t ndpress_flat_enum;

// `ndpress_status`: success.
#define NDPRESS_OK 0

// An argument is NULL, out of range or malformed, or disagrees with another.
#define NDPRESS_ERR_INVALID_ARGUMENT 1

// No codec, option, tensor or variable has that name.
#define NDPRESS_ERR_NOT_FOUND 2

// A well-formed request or file that ndpress, or the chosen codec or format, does not handle.
#define NDPRESS_ERR_UNSUPPORTED 3

// The destination is too short.
#define NDPRESS_ERR_TOO_SMALL 4

// The handle's state forbids the call, such as compressing twice or writing to read-only memory.
#define NDPRESS_ERR_INVALID_STATE 5

// A payload or a file is damaged, cut short or inconsistent.
#define NDPRESS_ERR_CORRUPT 6

// The input is past the context's `max_bytes`, or past a fixed limit on size, rank, nesting or count.
#define NDPRESS_ERR_LIMIT 7

// An allocation failed.
#define NDPRESS_ERR_OUT_OF_MEMORY 8

// The operating system, or a read or write callback, reported a failure.
#define NDPRESS_ERR_IO 9

// A progress callback asked to stop.
#define NDPRESS_ERR_CANCELLED 10

// A user's codec failed or broke its contract.
#define NDPRESS_ERR_CODEC 11

// A bug in ndpress.
#define NDPRESS_ERR_INTERNAL 12

// `ndpress_dtype`: none in particular, where a comment allows that.
#define NDPRESS_NO_DTYPE 0

// One byte; anything but zero is true.
#define NDPRESS_BOOL 1

// IEEE binary16, binary32 and binary64.
#define NDPRESS_FLOAT16 3

#define NDPRESS_FLOAT32 5

#define NDPRESS_FLOAT64 6

// Integers.
#define NDPRESS_INT8 7

#define NDPRESS_INT16 8

#define NDPRESS_INT32 9

#define NDPRESS_INT64 10

#define NDPRESS_UINT8 11

#define NDPRESS_UINT16 12

#define NDPRESS_UINT32 13

#define NDPRESS_UINT64 14

// The upper half of a float32.
#define NDPRESS_BFLOAT16 17

// Strings of any length. As bytes, n strings are n + 1 uint64 offsets, the first of them 0, and then all the text.
#define NDPRESS_UTF8 50

// 8-bit floats: `e4m3fn`, which has no infinities, and `e5m2`.
#define NDPRESS_FLOAT8_E4M3 64

#define NDPRESS_FLOAT8_E5M2 65

// Two float32 and two float64: the real part, then the imaginary part.
#define NDPRESS_COMPLEX64 66

#define NDPRESS_COMPLEX128 67

// A type in a file that ndpress keeps but does not interpret, such as dates or 4-bit floats. No array has it.
#define NDPRESS_OPAQUE 68

// `ndpress_order`: row-major, the letter 'c'. The last index moves fastest.
#define NDPRESS_ORDER_C 99

// Column-major, the letter 'f'. The first index moves fastest.
#define NDPRESS_ORDER_F 102

// `ndpress_access`: calls that would write the memory fail.
#define NDPRESS_READ_ONLY 0

// Calls that set elements write the memory.
#define NDPRESS_WRITABLE 1

// `ndpress_op`: x + y, x - y and x * y.
#define NDPRESS_OP_ADD 1

#define NDPRESS_OP_SUBTRACT 2

#define NDPRESS_OP_MULTIPLY 3

// `ndpress_change`: only the second input has it.
#define NDPRESS_CHANGE_ADDED 1

// Only the first input has it.
#define NDPRESS_CHANGE_REMOVED 2

// Its type, its shape or some of its elements differ.
#define NDPRESS_CHANGE_CHANGED 3

// `ndpress_value_kind`: no value.
#define NDPRESS_VALUE_NULL 0

// Numbers, under Java's names: `bool`, `int32_t`, `int64_t` and `double`.
#define NDPRESS_VALUE_BOOL 1

#define NDPRESS_VALUE_INT 2

#define NDPRESS_VALUE_LONG 3

#define NDPRESS_VALUE_DOUBLE 4

// Strings, and arrays.
#define NDPRESS_VALUE_STRING 5

#define NDPRESS_VALUE_ARRAY 6

// `ndpress_item_kind`: an input, a stored array or a node's output; an op; an optimizer's arrays for one variable.
#define NDPRESS_ITEM_VARIABLE 1

#define NDPRESS_ITEM_NODE 2

#define NDPRESS_ITEM_UPDATER_STATE 3

// `ndpress_flat_enum`: names such as "float32", "REDUCE_SAME", "PLACEHOLDER" and "BE".
#define NDPRESS_FLAT_DTYPE 1

#define NDPRESS_FLAT_OP_TYPE 2

#define NDPRESS_FLAT_VARIABLE_TYPE 3

#define NDPRESS_FLAT_BYTE_ORDER 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// ==== Version ====
//
// The version of the library that is running, such as "0.2.0". The text is static.
const char *ndpress_version(void);

// The `NDPRESS_VERSION_NUMBER` of the library that is running.
uint32_t ndpress_version_number(void);

// ==== Errors ====
//
// The message: one line that says what was found and what was needed. Its wording may change between releases.
// For a NULL `err` it is "".
const char *ndpress_error_message(const ndpress_error *err);

// The status that the failed call returned. For a NULL `err` it is `NDPRESS_OK`.
ndpress_status ndpress_error_status(const ndpress_error *err);

// The operating system's own number for the failure, such as an `errno`, or 0 if it did not come from there.
int32_t ndpress_error_os_code(const ndpress_error *err);

// The path of the file or folder that the failure concerns, or NULL.
const char *ndpress_error_path(const ndpress_error *err);

// Lets a callback fail with a message: `return ndpress_error_set(err, NDPRESS_ERR_CORRUPT, "no magic number");`
//
// Stores a new error with a copy of `message` in `*err`, unless `err` is NULL, and returns `status`.
ndpress_status ndpress_error_set(ndpress_error **err, ndpress_status status, const char *message);

// Releases an error, and with it its message.
void ndpress_error_free(ndpress_error *err);

// ==== Bytes ====
//
// The first byte. If the call that made `bytes` gives text, a NUL follows the last one.
const char *ndpress_bytes_data(const ndpress_bytes *bytes);

// The number of bytes, without the NUL that follows text.
size_t ndpress_bytes_len(const ndpress_bytes *bytes);

// Releases the bytes.
void ndpress_bytes_free(ndpress_bytes *bytes);

// ==== Element types ====
//
// The lower-case name, such as "float32", or NULL for an unknown number. The text is static.
const char *ndpress_dtype_name(ndpress_dtype dtype);

// The bytes in one element, or 0 for `NDPRESS_UTF8`, `NDPRESS_OPAQUE` and an unknown number.
size_t ndpress_dtype_size(ndpress_dtype dtype);

// ==== Contexts ====
//
// Makes a context with the built-in codecs and the default settings.
//
// Its threads start on first need, and are joined when it and all that was made from it have been freed. A forked
// child may go on using it.
ndpress_status ndpress_context_new(ndpress_context **out, ndpress_error **err);

// Changes a setting, for all that is made from the context afterwards. An unknown key is `NDPRESS_ERR_NOT_FOUND`.
//
// - "threads": a count; "0" (default) is every core that the process may use.
// - "cpu": the highest level to use: "auto" (default), "scalar", "avx2", "avx512" or "neon". One that the CPU lacks
//   falls back. Every level and every thread count gives the same bytes.
// - "max_bytes": the most that one read from untrusted bytes may allocate; default 64 GiB.
// - "default_codec": the codec of `ndpress_codec_new_default`. As in ND4J it starts as "FLOAT16", WHICH IS LOSSY.
// - "temp_dir": the folder for the unnamed files that streams are copied to; "" (default) is the system's.
// - "compatible": "0.1" writes only what release 0.1 reads, which may be larger; default "off". Reading is unchanged.
ndpress_status ndpress_context_set(ndpress_context *context, const char *key, const char *value, ndpress_error **err);

// Gives a setting's value in effect, as text: for "threads" the actual count, and for "cpu" the level in use.
ndpress_status ndpress_context_get(const ndpress_context *context,
                                   const char *key,
                                   ndpress_bytes **out,
                                   ndpress_error **err);

// The number of codecs, built-in and registered. It never falls. `ndpress_codec_new_at` gives each of them.
size_t ndpress_context_codec_count(const ndpress_context *context);

// `ndpress_array_copy_to` on the context's threads. Calls that take no context work on the calling thread.
ndpress_status ndpress_context_copy_array(const ndpress_context *context,
                                          const ndpress_array *array,
                                          ndpress_order order,
                                          void *dst,
                                          size_t dst_len,
                                          ndpress_error **err);

// `ndpress_array_duplicate` on the context's threads.
ndpress_status ndpress_context_duplicate_array(const ndpress_context *context,
                                               const ndpress_array *array,
                                               ndpress_order order,
                                               ndpress_array **out,
                                               ndpress_error **err);

// `ndpress_array_convert` on the context's threads.
ndpress_status ndpress_context_convert_array(const ndpress_context *context,
                                             const ndpress_array *array,
                                             ndpress_dtype dtype,
                                             ndpress_array **out,
                                             ndpress_error **err);

// Releases a context. What was made from it keeps working.
void ndpress_context_free(ndpress_context *context);

// ==== Codecs ====
//
// Makes a handle of the codec with that name, in any case. An unknown name is `NDPRESS_ERR_NOT_FOUND`.
//
// - Lossless, for every type: "EXACT" (the one to choose), and ND4J's "GZIP" and "NOOP".
// - Lossy, for float16, bfloat16, float32 and float64: "BOUNDED", "BITROUND", "Q8_0", "Q4_0", "BFLOAT16",
//   "FLOAT8_E4M3", "FLOAT8_E5M2", and ND4J's "FLOAT16" (or "FP16"), "FLOAT8", "INT8", "UINT8", "INT16" and
//   "THRESHOLD".
ndpress_status ndpress_codec_new(const ndpress_context *context,
                                 const char *name,
                                 ndpress_codec **out,
                                 ndpress_error **err);

// Makes a handle of the context's "default_codec". Unless that was changed it is FLOAT16, WHICH IS LOSSY.
ndpress_status ndpress_codec_new_default(const ndpress_context *context, ndpress_codec **out, ndpress_error **err);

// Makes a handle of codec `index`, below `ndpress_context_codec_count`. The built-in codecs come first.
ndpress_status ndpress_codec_new_at(const ndpress_context *context,
                                    size_t index,
                                    ndpress_codec **out,
                                    ndpress_error **err);

// Sets an option of this handle alone. An unknown key is `NDPRESS_ERR_NOT_FOUND`, and the message lists the known
// ones. Decoding never needs an option.
ndpress_status ndpress_codec_set(ndpress_codec *codec, const char *key, const char *value, ndpress_error **err);

// Gives an option's value as text: as set, or else its default, or else "".
ndpress_status ndpress_codec_get(const ndpress_codec *codec, const char *key, ndpress_bytes **out, ndpress_error **err);

// The name, in upper case.
const char *ndpress_codec_name(const ndpress_codec *codec);

// One line that says what the codec does.
const char *ndpress_codec_summary(const ndpress_codec *codec);

// Whether decoding gives back every bit.
bool ndpress_codec_is_lossless(const ndpress_codec *codec);

// Whether the codec comes with ndpress. A registered one may have a built-in one's name.
bool ndpress_codec_is_built_in(const ndpress_codec *codec);

// Whether `ndpress_encode` takes elements of this type.
bool ndpress_codec_accepts(const ndpress_codec *codec, ndpress_dtype dtype);

// The number of options that the codec has.
size_t ndpress_codec_option_count(const ndpress_codec *codec);

// Describes option `index`, or is NULL past the last one.
const ndpress_option *ndpress_codec_option(const ndpress_codec *codec, size_t index);

// Releases a codec handle. What it compressed can still be decompressed.
void ndpress_codec_free(ndpress_codec *codec);

// ==== Encoding your own memory ====
//
// These three calls need no array handle. `dtype`, which must have a fixed width, and `shape` describe the
// uncompressed, dense, row-major elements in both directions. For column-major ones, reverse the shape.
//
// Gives the `dst_len` that `ndpress_encode` needs.
ndpress_status ndpress_encode_bound(const ndpress_codec *codec,
                                    ndpress_dtype dtype,
                                    const int64_t *shape,
                                    size_t rank,
                                    size_t *bound,
                                    ndpress_error **err);

// Encodes `src`, which holds exactly the elements, and stores the length of the payload in `*written`.
//
// The payload does not record its codec, type or shape; `ndpress_array_to_bytes` gives bytes that do. A later
// release may encode differently, and will decode this payload.
//
// A `dst_len` below the bound is `NDPRESS_ERR_TOO_SMALL`, and nothing is written. After any other failure, and past
// `*written`, the content of `dst` is unspecified.
ndpress_status ndpress_encode(const ndpress_codec *codec,
                              ndpress_dtype dtype,
                              const int64_t *shape,
                              size_t rank,
                              const void *src,
                              size_t src_len,
                              void *dst,
                              size_t dst_len,
                              size_t *written,
                              ndpress_error **err);

// Decodes the payload `src` into the start of `dst`. It needs the encoder's type and element count, but not its
// options. The payload may be untrusted: one that is cut short or too long is `NDPRESS_ERR_CORRUPT`.
//
// A `dst_len` below the decoded size is `NDPRESS_ERR_TOO_SMALL`, and nothing is written. After any other failure
// the content of `dst` is unspecified.
ndpress_status ndpress_decode(const ndpress_codec *codec,
                              ndpress_dtype dtype,
                              const int64_t *shape,
                              size_t rank,
                              const void *src,
                              size_t src_len,
                              void *dst,
                              size_t dst_len,
                              ndpress_error **err);

// ==== Deltas ====
//
// A delta stores elements against a base of the same type and shape, such as the weights a step earlier. The rules
// are those of `ndpress_encode` and `ndpress_decode`, and `ndpress_encode_bound` covers a delta too.
//
// Whether the codec takes a base. The built-in EXACT, BOUNDED and BITROUND do.
bool ndpress_codec_takes_base(const ndpress_codec *codec);

// Encodes `src` against `base`. Where the base does not help, the elements are stored by themselves.
//
// With a lossy codec, `base` must be what the decoder will have: the decoded elements, not their originals. A codec
// that takes no base, and the context's "compatible" setting, give `NDPRESS_ERR_UNSUPPORTED`.
ndpress_status ndpress_encode_delta(const ndpress_codec *codec,
                                    ndpress_dtype dtype,
                                    const int64_t *shape,
                                    size_t rank,
                                    const void *base,
                                    size_t base_len,
                                    const void *src,
                                    size_t src_len,
                                    void *dst,
                                    size_t dst_len,
                                    size_t *written,
                                    ndpress_error **err);

// Decodes the delta `src` against `base` into the start of `dst`, which may be `base` itself.
//
// Both are checked before anything is written. A damaged delta is `NDPRESS_ERR_CORRUPT`. A wrong base is
// `NDPRESS_ERR_INVALID_ARGUMENT`, and so is an update that was applied already.
ndpress_status ndpress_decode_delta(const ndpress_codec *codec,
                                    ndpress_dtype dtype,
                                    const int64_t *shape,
                                    size_t rank,
                                    const void *base,
                                    size_t base_len,
                                    const void *src,
                                    size_t src_len,
                                    void *dst,
                                    size_t dst_len,
                                    ndpress_error **err);

// ==== Making arrays ====
//
// Makes a dense array of zeros, or of empty strings.
ndpress_status ndpress_array_zeros(ndpress_dtype dtype,
                                   const int64_t *shape,
                                   size_t rank,
                                   ndpress_order order,
                                   ndpress_array **out,
                                   ndpress_error **err);

// Makes an array with a copy of `src`, which holds exactly the elements, already in `order`.
ndpress_status ndpress_array_from_elements(ndpress_dtype dtype,
                                           const int64_t *shape,
                                           size_t rank,
                                           ndpress_order order,
                                           const void *src,
                                           size_t src_len,
                                           ndpress_array **out,
                                           ndpress_error **err);

// Makes an `NDPRESS_UTF8` array with copies of `count` strings, given in row-major order. Their bytes are kept as
// they are, UTF-8 or not. `lens` gives each length, or is NULL if all are C strings.
ndpress_status ndpress_array_from_strings(const int64_t *shape,
                                          size_t rank,
                                          const char *const *strings,
                                          const size_t *lens,
                                          size_t count,
                                          ndpress_array **out,
                                          ndpress_error **err);

// Makes an array over your memory, without a copy. `data` holds exactly the elements, of a fixed width, in `order`.
//
// The terms are those of `ndpress_buffer_borrow`. For other strides, call that and `ndpress_array_from_buffer`.
ndpress_status ndpress_array_borrow(ndpress_dtype dtype,
                                    const int64_t *shape,
                                    size_t rank,
                                    ndpress_order order,
                                    const void *data,
                                    size_t data_len,
                                    ndpress_access access,
                                    ndpress_release_fn release,
                                    void *user,
                                    ndpress_array **out,
                                    ndpress_error **err);

// Makes an array that shares the elements of `buffer`. Element (i, j, ...) is at position
// `offset + i * strides[0] + j * strides[1] + ...`, which must lie inside the buffer.
//
// Strides may be zero or negative. NULL means dense in `order`; otherwise `order` is only that of later copies.
ndpress_status ndpress_array_from_buffer(const ndpress_buffer *buffer,
                                         const int64_t *shape,
                                         size_t rank,
                                         ndpress_order order,
                                         const int64_t *strides,
                                         int64_t offset,
                                         ndpress_array **out,
                                         ndpress_error **err);

// Releases an array handle. Its views keep the elements alive.
void ndpress_array_free(ndpress_array *array);

// ==== Asking about arrays ====
//
// The element type, also when compressed.
ndpress_dtype ndpress_array_dtype(const ndpress_array *array);

// The number of dimensions.
size_t ndpress_array_rank(const ndpress_array *array);

// The size of each dimension.
const int64_t *ndpress_array_shape(const ndpress_array *array);

// The step of each dimension, in elements.
const int64_t *ndpress_array_strides(const ndpress_array *array);

// The buffer position of the element whose indices are all zero.
int64_t ndpress_array_offset(const ndpress_array *array);

// The order letter, which is the order of a dense copy.
ndpress_order ndpress_array_order(const ndpress_array *array);

// The number of elements.
int64_t ndpress_array_count(const ndpress_array *array);

// The bytes in a dense, plain copy: the `dst_len` that `ndpress_array_copy_to` needs. It is 0 if that call must
// fail whatever the length.
size_t ndpress_array_nbytes(const ndpress_array *array);

// Whether the array was made as a view of another, or does not fill its buffer.
bool ndpress_array_is_view(const ndpress_array *array);

// Whether elements can be set. Strings and read-only memory cannot.
bool ndpress_array_is_writable(const ndpress_array *array);

// Whether the array's buffer is compressed.
bool ndpress_array_is_compressed(const ndpress_array *array);

// Gives a new handle of the array's buffer.
ndpress_status ndpress_array_buffer(const ndpress_array *array, ndpress_buffer **out, ndpress_error **err);

// ==== Views and copies ====
//
// Makes a view of `count` indices of one dimension: `start`, `start + step` and so on. `step` may be negative.
ndpress_status ndpress_array_slice(const ndpress_array *array,
                                   int64_t dimension,
                                   int64_t start,
                                   int64_t count,
                                   int64_t step,
                                   ndpress_array **out,
                                   ndpress_error **err);

// Makes a view whose dimension `i` is the array's dimension `dimensions[i]`.
ndpress_status ndpress_array_permute(const ndpress_array *array,
                                     const int64_t *dimensions,
                                     size_t rank,
                                     ndpress_array **out,
                                     ndpress_error **err);

// Makes a view of the same elements, counted in the array's order, under another shape. They must be dense.
ndpress_status ndpress_array_reshape(const ndpress_array *array,
                                     const int64_t *shape,
                                     size_t rank,
                                     ndpress_array **out,
                                     ndpress_error **err);

// Makes a view that repeats the elements to fill `shape`, as NumPy does.
ndpress_status ndpress_array_broadcast(const ndpress_array *array,
                                       const int64_t *shape,
                                       size_t rank,
                                       ndpress_array **out,
                                       ndpress_error **err);

// Gives the number of tensors along the `rank` given dimensions.
ndpress_status ndpress_array_tensor_count(const ndpress_array *array,
                                          const int64_t *dimensions,
                                          size_t rank,
                                          int64_t *count,
                                          ndpress_error **err);

// ND4J's `tensorAlongDimension`. Makes a view that keeps the `rank` given dimensions, ascending, and fixes the
// others by counting `index` through them in row-major order.
ndpress_status ndpress_array_tensor_along(const ndpress_array *array,
                                          int64_t index,
                                          const int64_t *dimensions,
                                          size_t rank,
                                          ndpress_array **out,
                                          ndpress_error **err);

// Makes a copy in `order` that shares no changes with the array. A compressed array's copy in its own order stays
// compressed, unless it is a view; any other copy is plain and dense.
ndpress_status ndpress_array_duplicate(const ndpress_array *array,
                                       ndpress_order order,
                                       ndpress_array **out,
                                       ndpress_error **err);

// Makes a plain, dense copy with another element type.
//
// Floats round to nearest even. An integer type drops the fraction and clamps to its range, and NaN becomes 0. A
// real type takes the real part of a complex value, and bool is true for anything but zero.
ndpress_status ndpress_array_convert(const ndpress_array *array,
                                     ndpress_dtype dtype,
                                     ndpress_array **out,
                                     ndpress_error **err);

// ==== Elements ====
//
// All of these work on a compressed array too. Reading decodes it once, into a cache, and leaves it compressed.
// Writing decompresses it in place.
//
// Copies the elements to the start of `dst`, in `order`. A `dst_len` below `ndpress_array_nbytes` is
// `NDPRESS_ERR_TOO_SMALL`, and nothing is written.
ndpress_status ndpress_array_copy_to(const ndpress_array *array,
                                     ndpress_order order,
                                     void *dst,
                                     size_t dst_len,
                                     ndpress_error **err);

// Stores one element at `value`, which has the type `dtype`. It converts as `ndpress_array_convert` does.
ndpress_status ndpress_array_get(const ndpress_array *array,
                                 const int64_t *index,
                                 size_t rank,
                                 ndpress_dtype dtype,
                                 void *value,
                                 ndpress_error **err);

// Sets one element from `value`, which has the type `dtype`. It converts as `ndpress_array_convert` does.
ndpress_status ndpress_array_set(ndpress_array *array,
                                 const int64_t *index,
                                 size_t rank,
                                 ndpress_dtype dtype,
                                 const void *value,
                                 ndpress_error **err);

// Gives one string of an `NDPRESS_UTF8` array, as text.
ndpress_status ndpress_array_get_string(const ndpress_array *array,
                                        const int64_t *index,
                                        size_t rank,
                                        ndpress_bytes **out,
                                        ndpress_error **err);

// Gives the address of the element whose indices are all zero, without a copy; the strides lead to the others. It
// is NULL for an empty array. A compressed array is first decompressed in place, and strings are refused.
//
// The address is valid until this handle is unpinned or freed, and meanwhile the buffer cannot be compressed in
// place. Write through it only if the array is writable, and do not let its use race with a call.
ndpress_status ndpress_array_pin(ndpress_array *array, void **data, ndpress_error **err);

// Ends the effect of every `ndpress_array_pin` on this handle.
void ndpress_array_unpin(ndpress_array *array);

// ==== Arithmetic and comparison ====
//
// Arrays may be compressed, and may overlap. A source has the target's shape, or broadcasts to it, or is a vector
// of the target vector's length. A target that repeats elements, as a broadcast view does, is refused.
//
// Sets every element of `target` from `source`. It converts as `ndpress_array_convert` does.
ndpress_status ndpress_array_assign(ndpress_array *target, const ndpress_array *source, ndpress_error **err);

// Sets every element of `target` from the one at `value`, which has the type `dtype`.
ndpress_status ndpress_array_assign_scalar(ndpress_array *target,
                                           ndpress_dtype dtype,
                                           const void *value,
                                           ndpress_error **err);

// `target = x op y`. The three have one element type. To work in place, pass `target` as `x`.
ndpress_status ndpress_array_apply(ndpress_array *target,
                                   const ndpress_array *x,
                                   ndpress_op op,
                                   const ndpress_array *y,
                                   ndpress_error **err);

// `target = x op *value`, where `value` has the type `dtype`. It is first converted to the arrays' type, which must
// hold it exactly if that is an integer type.
ndpress_status ndpress_array_apply_scalar(ndpress_array *target,
                                          const ndpress_array *x,
                                          ndpress_op op,
                                          ndpress_dtype dtype,
                                          const void *value,
                                          ndpress_error **err);

// Tells whether the shapes are equal and no two elements differ by more than `tolerance`. Types and strides may
// differ. NaN equals NaN, and strings must be the same.
ndpress_status ndpress_array_equals(const ndpress_array *x,
                                    const ndpress_array *y,
                                    double tolerance,
                                    bool *equal,
                                    ndpress_error **err);

// Says what a lossy codec did: compares two numeric arrays of one shape, and fills `loss`.
ndpress_status ndpress_array_loss(const ndpress_array *original,
                                  const ndpress_array *result,
                                  ndpress_loss *loss,
                                  ndpress_error **err);

// ==== The layout planner ====
//
// ND4J's `canDoOpDirectly`: tells whether one flat loop serves an element-wise operation on these arrays.
//
// Unlike ND4J it also requires equal shapes (or vectors of equal length), an element-wise stride of 1 or more in
// every array, and arrays that are either the same view or share no memory.
ndpress_status ndpress_plan_can_do_op_directly(const ndpress_array *const *arrays,
                                               size_t count,
                                               bool *direct,
                                               ndpress_error **err);

// ND4J's `chooseElementWiseTensorDimension`: gives the dimension along which to cut the work into runs.
ndpress_status ndpress_plan_choose_dimension(const ndpress_array *const *arrays,
                                             size_t count,
                                             int64_t *dimension,
                                             ndpress_error **err);

// ND4J's `get1DTensorStats`: fills `stats`.
ndpress_status ndpress_plan_tensor_stats(const ndpress_array *array,
                                         int64_t dimension,
                                         ndpress_tensor_stats *stats,
                                         ndpress_error **err);

// ND4J's `isVector`: rank 1, or rank 2 with a size of 1.
bool ndpress_array_is_vector(const ndpress_array *array);

// Whether one stride steps through all elements in the array's order. If so, it is stored in `*stride`, unless
// that is NULL.
bool ndpress_array_element_wise_stride(const ndpress_array *array, int64_t *stride);

// ==== Buffers ====
//
// Most programs need only arrays. To read or write a buffer's elements, use `ndpress_array_from_buffer`.
//
// Makes a buffer of `count` zeros, or empty strings.
ndpress_status ndpress_buffer_zeros(ndpress_dtype dtype, int64_t count, ndpress_buffer **out, ndpress_error **err);

// Makes a buffer with a copy of `src`, which holds whole elements of a fixed width.
ndpress_status ndpress_buffer_from_elements(ndpress_dtype dtype,
                                            const void *src,
                                            size_t src_len,
                                            ndpress_buffer **out,
                                            ndpress_error **err);

// Makes a buffer over your memory, without a copy. `data` holds whole elements of a fixed width.
//
// The memory must stay valid until `release(user)` is called, which is when the last buffer or array that shares
// it is freed, or is compressed in place. Meanwhile you may change it, but not during a call that uses it.
ndpress_status ndpress_buffer_borrow(ndpress_dtype dtype,
                                     const void *data,
                                     size_t data_len,
                                     ndpress_access access,
                                     ndpress_release_fn release,
                                     void *user,
                                     ndpress_buffer **out,
                                     ndpress_error **err);

// The element type, also when compressed.
ndpress_dtype ndpress_buffer_dtype(const ndpress_buffer *buffer);

// The number of elements, also when compressed.
int64_t ndpress_buffer_count(const ndpress_buffer *buffer);

// Whether the buffer is compressed.
bool ndpress_buffer_is_compressed(const ndpress_buffer *buffer);

// Releases a buffer handle. Arrays over the buffer keep its elements alive.
void ndpress_buffer_free(ndpress_buffer *buffer);

// ==== Compressing arrays and buffers ====
//
// A compressed array keeps its type, shape and order, and knows how to decode itself. Compressing it again is
// `NDPRESS_ERR_INVALID_STATE`. Lossless codecs also take strings.
//
// Makes a compressed copy, dense in the array's own order. Views are fine.
ndpress_status ndpress_array_compress(const ndpress_array *array,
                                      const ndpress_codec *codec,
                                      ndpress_array **out,
                                      ndpress_error **err);

// Swaps the array's elements for their payload. A view, or a pinned array, is `NDPRESS_ERR_INVALID_STATE`.
//
// Views of the array stay attached, and read what the payload decodes to. Borrowed memory is released, not written.
ndpress_status ndpress_array_compress_in_place(ndpress_array *array, const ndpress_codec *codec, ndpress_error **err);

// Makes a plain array of type `dtype`, or of the original type for `NDPRESS_NO_DTYPE`. The array stays compressed.
// If it is plain already, and has that type, the new handle shares its elements.
ndpress_status ndpress_array_decompress(const ndpress_array *array,
                                        ndpress_dtype dtype,
                                        ndpress_array **out,
                                        ndpress_error **err);

// Makes the array plain, and every view of it. A plain one is left alone.
ndpress_status ndpress_array_decompress_in_place(ndpress_array *array, ndpress_error **err);

// ND4J's `autoDecompress`: decompresses `count` arrays in place. If one cannot be decoded, none changes.
ndpress_status ndpress_array_auto_decompress(ndpress_array *const *arrays, size_t count, ndpress_error **err);

// Makes a compressed copy of a buffer.
ndpress_status ndpress_buffer_compress(const ndpress_buffer *buffer,
                                       const ndpress_codec *codec,
                                       ndpress_buffer **out,
                                       ndpress_error **err);

// As `ndpress_array_compress_in_place`, for every array over the buffer.
ndpress_status ndpress_buffer_compress_in_place(ndpress_buffer *buffer,
                                                const ndpress_codec *codec,
                                                ndpress_error **err);

// As `ndpress_array_decompress`; but a buffer that is plain is `NDPRESS_ERR_INVALID_STATE`, as in ND4J.
ndpress_status ndpress_buffer_decompress(const ndpress_buffer *buffer,
                                         ndpress_dtype dtype,
                                         ndpress_buffer **out,
                                         ndpress_error **err);

// Makes the buffer plain, and every array over it. A plain one is left alone.
ndpress_status ndpress_buffer_decompress_in_place(ndpress_buffer *buffer, ndpress_error **err);

// Makes a compressed array straight from `src`, which holds exactly the elements, already in `order`.
ndpress_status ndpress_compress_elements(const ndpress_codec *codec,
                                         ndpress_dtype dtype,
                                         const int64_t *shape,
                                         size_t rank,
                                         ndpress_order order,
                                         const void *src,
                                         size_t src_len,
                                         ndpress_array **out,
                                         ndpress_error **err);

// Makes a compressed float32 array of shape [1, `count`] from floats, as ND4J does.
ndpress_status ndpress_compress_floats(const ndpress_codec *codec,
                                       const float *values,
                                       size_t count,
                                       ndpress_array **out,
                                       ndpress_error **err);

// Makes a compressed float64 array of shape [1, `count`] from doubles, as ND4J does.
ndpress_status ndpress_compress_doubles(const ndpress_codec *codec,
                                        const double *values,
                                        size_t count,
                                        ndpress_array **out,
                                        ndpress_error **err);

// ==== Descriptors and payloads ====
//
// Fills `descriptor`. A plain buffer is `NDPRESS_ERR_INVALID_STATE`. For an array, see `ndpress_array_buffer`.
ndpress_status ndpress_buffer_descriptor(const ndpress_buffer *buffer,
                                         ndpress_descriptor *descriptor,
                                         ndpress_error **err);

// Gives the codec's bytes, without a copy. A plain buffer is `NDPRESS_ERR_INVALID_STATE`.
ndpress_status ndpress_buffer_payload(const ndpress_buffer *buffer, ndpress_bytes **out, ndpress_error **err);

// Makes a compressed buffer from a descriptor and a copy of its payload, without decoding it.
//
// A descriptor without a type describes floats, as in ND4J. If the context lacks the codec, the buffer can still be
// stored, and decoding it is `NDPRESS_ERR_NOT_FOUND`. Otherwise `is_lossless` is taken from the codec.
ndpress_status ndpress_buffer_from_payload(const ndpress_context *context,
                                           const ndpress_descriptor *descriptor,
                                           const void *src,
                                           size_t src_len,
                                           ndpress_buffer **out,
                                           ndpress_error **err);

// Gives ND4J's form: 44 bytes, as from 1.0.0-beta4, or the earlier 40 if the `dtype` is `NDPRESS_NO_DTYPE`. It can
// name NOOP, GZIP, FLOAT16, FLOAT8, INT8, UINT8 and INT16; any other codec becomes "CUSTOM".
ndpress_status ndpress_descriptor_to_bytes(const ndpress_descriptor *descriptor,
                                           ndpress_bytes **out,
                                           ndpress_error **err);

// Fills `descriptor` from either of ND4J's forms. The sizes are not checked against each other.
ndpress_status ndpress_descriptor_from_bytes(const void *src,
                                             size_t src_len,
                                             ndpress_descriptor *descriptor,
                                             ndpress_error **err);

// ==== Frames ====
//
// A frame is one payload behind a small header with its codec, type and shape, and is checksummed under every codec.
// Made against a base, it is a delta, and decoding needs that base. Everywhere here, `base` may be NULL.
//
// Makes the frame of an array, which may be a view. `base` has its shape, and its type or another float type.
ndpress_status ndpress_array_to_frame(const ndpress_codec *codec,
                                      const ndpress_array *array,
                                      const ndpress_array *base,
                                      ndpress_bytes **out,
                                      ndpress_error **err);

// Decodes a frame, which may be untrusted, into a new array.
ndpress_status ndpress_array_from_frame(const ndpress_context *context,
                                        const void *src,
                                        size_t src_len,
                                        const ndpress_array *base,
                                        ndpress_array **out,
                                        ndpress_error **err);

// Reads the header of a whole frame, and decodes nothing. A damaged header is `NDPRESS_ERR_CORRUPT`, and so is a frame
// that is cut short or too long.
ndpress_status ndpress_frame_read_info(const void *src, size_t src_len, ndpress_frame_info *info, ndpress_error **err);

// If a frame's elements are only the words of a type that ndpress lacks, as Python stores dates, gives that type's name
// in the form of a tensor's `type_text`. Otherwise the call succeeds and `*out` is NULL.
ndpress_status ndpress_frame_type_text(const void *src, size_t src_len, ndpress_bytes **out, ndpress_error **err);

// Gives the `dst_len` that `ndpress_encode_frame` needs, with a base or without.
ndpress_status ndpress_frame_bound(const ndpress_codec *codec,
                                   ndpress_dtype dtype,
                                   const int64_t *shape,
                                   size_t rank,
                                   ndpress_order order,
                                   size_t *bound,
                                   ndpress_error **err);

// Writes the dense elements `src` as a frame, under the rules of `ndpress_encode`. `base` lies as `src` does.
//
// `order` and `is_big_endian` say how the elements lie, and `ndpress_decode_frame` gives them back that way.
ndpress_status ndpress_encode_frame(const ndpress_codec *codec,
                                    ndpress_dtype dtype,
                                    const int64_t *shape,
                                    size_t rank,
                                    ndpress_order order,
                                    bool is_big_endian,
                                    const void *base,
                                    size_t base_len,
                                    const void *src,
                                    size_t src_len,
                                    void *dst,
                                    size_t dst_len,
                                    size_t *written,
                                    ndpress_error **err);

// Decodes a frame into the start of `dst`, under the rules of `ndpress_decode`. `ndpress_frame_read_info` says
// beforehand what that gives, and `base` lies the same way.
//
// `dst` may be `base` itself. Then a damaged frame and a wrong base are refused before anything is changed.
ndpress_status ndpress_decode_frame(const ndpress_context *context,
                                    const void *base,
                                    size_t base_len,
                                    const void *src,
                                    size_t src_len,
                                    void *dst,
                                    size_t dst_len,
                                    ndpress_error **err);

// ==== HDF5 ====
//
// Writes the `NDPRESS_HDF5_PARAMETER_COUNT` parameters with which the HDF5 filter uses this codec and its options.
// The filter itself is a plug-in, which HDF5 finds through HDF5_PLUGIN_PATH.
ndpress_status ndpress_hdf5_parameters(const ndpress_codec *codec, uint32_t *parameters, ndpress_error **err);

// ==== Your own codecs ====
//
// Adds a codec, which then works wherever a built-in one does. The definition and its text are copied.
//
// It may take a built-in codec's name and then hides it, but files record which was meant. Registering one name
// twice is `NDPRESS_ERR_INVALID_STATE`.
ndpress_status ndpress_context_register(ndpress_context *context,
                                        const ndpress_codec_definition *definition,
                                        ndpress_error **err);

// The element type, which has a fixed width. Strings arrive as `NDPRESS_UINT8`.
ndpress_dtype ndpress_job_dtype(const ndpress_job *job);

// The number of elements.
int64_t ndpress_job_count(const ndpress_job *job);

// The number of dimensions.
size_t ndpress_job_rank(const ndpress_job *job);

// The shape. It may guide an encoder, but a decoder may be given any shape with the same count.
const int64_t *ndpress_job_shape(const ndpress_job *job);

// An option's value: as set, or else its default, or else NULL. A decoder is given only the defaults.
const char *ndpress_job_option(const ndpress_job *job, const char *key);

// ==== Gradient encodings ====
//
// Encoding CHANGES `source`: what the message holds is subtracted, and the residual stays for the next round. A
// message is an ordinary int32 array, laid out as ND4J's, and counts the elements in their array's own order.
//
// Takes one step of `threshold` from each element of at least that magnitude, or from the first `boundary` of them.
// Makes a message of 4 words and one for each step.
ndpress_status ndpress_gradient_encode_threshold(const ndpress_context *context,
                                                 ndpress_array *source,
                                                 float threshold,
                                                 int64_t boundary,
                                                 ndpress_array **out,
                                                 ndpress_error **err);

// Takes the same steps, and half a step from the other elements of at most `-threshold / 2`. Makes a message of
// `count / 16 + 5` words. Unless `marked` is NULL, it receives the number of elements that took a step.
ndpress_status ndpress_gradient_encode_bitmap(const ndpress_context *context,
                                              ndpress_array *source,
                                              float threshold,
                                              int64_t *marked,
                                              ndpress_array **out,
                                              ndpress_error **err);

// ADDS the steps of either kind of message to `target`, which has as many elements as the source had.
ndpress_status ndpress_gradient_add_message(const ndpress_context *context,
                                            ndpress_array *target,
                                            const ndpress_array *message,
                                            ndpress_error **err);

// ==== File formats ====
//
// The number of formats.
size_t ndpress_file_format_count(void);

// Describes format `index`, or is NULL past the last one.
const ndpress_format_info *ndpress_file_format(size_t index);

// ==== Reading files ====
//
// One reader serves .ndp archives, .safetensors, .npy, .npz, ND4J's streams and BinarySerde, DL4J models, DataSets,
// the arrays of SameDiff graphs, and folders of these. The format is told from the content. Files may be untrusted.
//
// Makes a reader that is not yet open.
ndpress_status ndpress_reader_new(const ndpress_context *context, ndpress_reader **out, ndpress_error **err);

// Sets an option, before the reader is opened.
//
// - "format": "auto" (default), "ndp", "safetensors", "npy", "npz", "pytorch", "gguf", "nd4j", "binaryserde", "dl4j",
//   "dataset" or "samediff". BinarySerde has no signature, so it must be asked for.
// - "skip_unreadable": "true" leaves out of a folder what cannot be read or is still being written. That suits a base.
// - "any_file": "true" opens a file of no known format as plain bytes, without tensors. A damaged tensor file is still
//   refused.
// - "one_pass": "true" reads a stream as it arrives, through `ndpress_reader_next`. By default a stream is first
//   copied to an unnamed temporary file.
// - "salvage": "true" opens an archive that is unfinished, cut or damaged, with the tensors that are left.
// - "exclude": a glob for the files and folders to leave out of a folder. Each call adds one.
// - "base": the path of a base, as for `ndpress_reader_add_base`. It is opened at once. Each call adds one.
ndpress_status ndpress_reader_set(ndpress_reader *reader, const char *key, const char *value, ndpress_error **err);

// Sets the progress callback, before the reader is opened. A cancelled read leaves the reader usable.
// `release(user)` is called when the callback is replaced, or the reader freed.
ndpress_status ndpress_reader_set_progress(ndpress_reader *reader,
                                           ndpress_progress_fn progress,
                                           ndpress_release_fn release,
                                           void *user,
                                           ndpress_error **err);

// Opens a file or a folder, and lists its tensors without reading them. It must not change while it is open.
ndpress_status ndpress_reader_open_path(ndpress_reader *reader, const char *path, ndpress_error **err);

// Opens a file in memory, without a copy. `data` must stay valid and unchanged until `release(user)` is called,
// which is when the reader is freed.
ndpress_status ndpress_reader_open_memory(ndpress_reader *reader,
                                          const void *data,
                                          size_t data_len,
                                          ndpress_release_fn release,
                                          void *user,
                                          ndpress_error **err);

// Opens bytes that come once and in order, as from a pipe. `release(user)` is called when the reader is freed, or
// sooner if all have been read.
ndpress_status ndpress_reader_open_stream(ndpress_reader *reader,
                                          ndpress_read_fn read,
                                          ndpress_release_fn release,
                                          void *user,
                                          ndpress_error **err);

// Opens `len` bytes that can be read in any order. Only those that are needed are asked for. `release(user)` is
// called when the reader is freed.
ndpress_status ndpress_reader_open_positioned(ndpress_reader *reader,
                                              uint64_t len,
                                              ndpress_read_at_fn read_at,
                                              ndpress_release_fn release,
                                              void *user,
                                              ndpress_error **err);

// Opens `len` bytes that are slow to ask for, as in an object store. The reader merges the ranges that it will need,
// reads ahead, and keeps up to 256 MiB of what it has fetched, or "max_bytes" if that is less. Reading many tensors in
// one call needs the fewest requests. `release(user)` is called when the reader is freed.
ndpress_status ndpress_reader_open_remote(ndpress_reader *reader,
                                          uint64_t len,
                                          ndpress_fetch_fn fetch,
                                          ndpress_release_fn release,
                                          void *user,
                                          ndpress_error **err);

// The format's name as in the option "format", or "folder". Before the reader is open it is NULL.
const char *ndpress_reader_format(const ndpress_reader *reader);

// The number of tensors. For an archive that is read in one pass, of those met so far.
size_t ndpress_reader_tensor_count(const ndpress_reader *reader);

// Describes tensor `index`, in the order of the file, or is NULL past the last one.
const ndpress_tensor_info *ndpress_reader_tensor(const ndpress_reader *reader, size_t index);

// The number of keys in the file's text metadata.
size_t ndpress_reader_metadata_count(const ndpress_reader *reader);

// Key `index` and its value, or NULL past the last one. `ndpress_reader_next` ends the life of this pointer.
const ndpress_pair *ndpress_reader_metadata(const ndpress_reader *reader, size_t index);

// The number of faults that the option "salvage" found. The tensors that are lost are not listed.
size_t ndpress_reader_damage_count(const ndpress_reader *reader);

// Fault `index`, which belongs to the reader, or NULL past the last one.
const ndpress_error *ndpress_reader_damage(const ndpress_reader *reader, size_t index);

// Describes the tensor of that name. Here and below, a tensor from a folder can also be named without its path, if
// only one file has that name. The one array of an ND4J or .npy file is named "array".
ndpress_status ndpress_reader_find(const ndpress_reader *reader,
                                   const char *name,
                                   size_t name_len,
                                   const ndpress_tensor_info **info,
                                   ndpress_error **err);

// Steps to the next tensor and describes it; after the last, `*info` is NULL. It works on any input. With the option
// "one_pass" on a stream it is the way through: only the current tensor can be read, once, and an archive has been
// checked whole when the end is reached.
ndpress_status ndpress_reader_next(ndpress_reader *reader, const ndpress_tensor_info **info, ndpress_error **err);

// Closes and releases a reader. The arrays that it gave do not need it.
void ndpress_reader_free(ndpress_reader *reader);

// ==== Reading tensors ====
//
// Reads a tensor into a new array. It comes as it went in: an array that was written compressed comes compressed,
// and any other decoded. An `NDPRESS_OPAQUE` tensor comes as uint8, of rank 1.
ndpress_status ndpress_reader_read(const ndpress_reader *reader,
                                   const char *name,
                                   size_t name_len,
                                   ndpress_array **out,
                                   ndpress_error **err);

// The same, but any tensor that has a codec stays compressed.
ndpress_status ndpress_reader_read_compressed(const ndpress_reader *reader,
                                              const char *name,
                                              size_t name_len,
                                              ndpress_array **out,
                                              ndpress_error **err);

// Decodes a tensor straight into the start of `dst`, in `order`. A `dst_len` below the tensor's `nbytes` is
// `NDPRESS_ERR_TOO_SMALL`, and nothing is written. After any other failure the content of `dst` is unspecified.
ndpress_status ndpress_reader_read_into(const ndpress_reader *reader,
                                        const char *name,
                                        size_t name_len,
                                        ndpress_order order,
                                        void *dst,
                                        size_t dst_len,
                                        ndpress_error **err);

// Reads the box with the first index `start` and the sizes `shape`. Of an archive it touches only the segments that
// meet the box.
ndpress_status ndpress_reader_read_box(const ndpress_reader *reader,
                                       const char *name,
                                       size_t name_len,
                                       const int64_t *start,
                                       const int64_t *shape,
                                       size_t rank,
                                       ndpress_array **out,
                                       ndpress_error **err);

// Reads such a box into `dst`, under the rules of `ndpress_reader_read_into`.
ndpress_status ndpress_reader_read_box_into(const ndpress_reader *reader,
                                            const char *name,
                                            size_t name_len,
                                            const int64_t *start,
                                            const int64_t *shape,
                                            size_t rank,
                                            ndpress_order order,
                                            void *dst,
                                            size_t dst_len,
                                            ndpress_error **err);

// Reads `counts[i]` indices from `starts[i]`, `steps[i]` apart, along each of the first `rank` dimensions, and all of the
// others, into a new row-major array. A step may be negative. Of an archive it decodes only the segments that hold a
// picked element. The reader keeps the last of them, 64 MiB at most, so that reading rows in order decodes each once.
ndpress_status ndpress_reader_read_slice(const ndpress_reader *reader,
                                         const char *name,
                                         size_t name_len,
                                         const int64_t *starts,
                                         const int64_t *counts,
                                         const int64_t *steps,
                                         size_t rank,
                                         ndpress_array **out,
                                         ndpress_error **err);

// Reads and decodes everything, and checks every checksum that the format has. In an archive, that covers every byte.
ndpress_status ndpress_reader_verify(const ndpress_reader *reader, ndpress_error **err);

// ==== Files in a folder ====
//
// The number of members: the files of a folder, or of the folder that an archive was made from. Any other input has
// one, whose path is empty. For an archive that is read in one pass, all are known only after its last tensor.
size_t ndpress_reader_member_count(const ndpress_reader *reader);

// Describes member `index`, or is NULL past the last one. `ndpress_reader_next` ends the life of this pointer.
const ndpress_member_info *ndpress_reader_member(const ndpress_reader *reader, size_t index);

// Gives the bytes of the member at `path`, as decompressing would restore them. No NUL follows them. The path may
// lead through the folder's links. Of an archive it decodes no other member.
ndpress_status ndpress_reader_read_member(const ndpress_reader *reader,
                                          const char *path,
                                          size_t path_len,
                                          ndpress_bytes **out,
                                          ndpress_error **err);

// The number of warnings, such as of a folder's files that seem meant to hold tensors, but could not be understood.
size_t ndpress_reader_warning_count(const ndpress_reader *reader);

// Warning `index`, or NULL past the last one.
const char *ndpress_reader_warning(const ndpress_reader *reader, size_t index);

// ==== Writing files ====
//
// Only `ndpress_writer_finish` completes a file. A writer that is freed or killed sooner leaves what it had flushed,
// and nothing else. A call that is refused changes nothing; one that fails halfway, as on a full disk or when it is
// cancelled, makes the later ones fail too.
//
// Makes a writer that is not yet open.
ndpress_status ndpress_writer_new(const ndpress_context *context, ndpress_writer **out, ndpress_error **err);

// Sets an option, before the writer is opened.
//
// - "format": "auto" (default: by the path's extension, or else "ndp"), "ndp", "safetensors", "npy", "npz", "nd4j",
//   "binaryserde", "dl4j", "dataset" or "samediff".
// - "append": "true" adds to the archive at the path, finished or not, or starts one.
// - "overwrite": "false" refuses to replace an existing file; default "true".
// - "sync": "false" lets `ndpress_writer_finish` return before the file is on disk; default "true".
// - "deflate": "true" writes .npz as NumPy's `savez_compressed` does.
// - "era": for ND4J's formats, "a" (up to 1.0.0-beta), "b" (beta2 and beta3) or "c" (default; from beta4).
// - "base": the path of a base, as for `ndpress_writer_add_base`. It is opened at once. Each call adds one.
// - "deduplicate": "true" makes an archive store once what comes again, and store a tensor that resembles an earlier
//   one as a difference. Unless the output is a file, a temporary file gets a copy of it.
ndpress_status ndpress_writer_set(ndpress_writer *writer, const char *key, const char *value, ndpress_error **err);

// Sets the progress callback, before the writer is opened. `release(user)` is called when the callback is replaced,
// or at the latest when the writer is freed.
ndpress_status ndpress_writer_set_progress(ndpress_writer *writer,
                                           ndpress_progress_fn progress,
                                           ndpress_release_fn release,
                                           void *user,
                                           ndpress_error **err);

// Opens a file. It appears when the writer is first flushed or finished; until then, one that is there stays.
ndpress_status ndpress_writer_open_path(ndpress_writer *writer, const char *path, ndpress_error **err);

// Opens a file in memory, which `ndpress_writer_take_bytes` gives once it is finished.
ndpress_status ndpress_writer_open_memory(ndpress_writer *writer, ndpress_error **err);

// Opens something that takes the bytes once and in order, such as a pipe. `release(user)` is called when the writer
// is finished or freed.
ndpress_status ndpress_writer_open_stream(ndpress_writer *writer,
                                          ndpress_write_fn write,
                                          ndpress_release_fn release,
                                          void *user,
                                          ndpress_error **err);

// Chooses the codec of the plain arrays that follow, with the options that it has now. Arrays of a type that it does
// not take are kept exactly. With NULL, as at first, an archive uses EXACT and other formats use none.
ndpress_status ndpress_writer_use_codec(ndpress_writer *writer, const ndpress_codec *codec, ndpress_error **err);

// Cuts the plain arrays of this rank that follow into tiles of this shape, so that a box of one is read quickly.
// With a `rank` of 0, as at first, and at other ranks, an archive's segments are runs of rows of about 1 MiB.
ndpress_status ndpress_writer_use_tile(ndpress_writer *writer, const int64_t *shape, size_t rank, ndpress_error **err);

// Stores text under a key. A format that has no place for it gives `NDPRESS_ERR_UNSUPPORTED`.
ndpress_status ndpress_writer_write_metadata(ndpress_writer *writer,
                                             const char *key,
                                             size_t key_len,
                                             const char *value,
                                             size_t value_len,
                                             ndpress_error **err);

// Tells whether a tensor of that name has been written, or was in the archive that is appended to.
ndpress_status ndpress_writer_contains(const ndpress_writer *writer,
                                       const char *name,
                                       size_t name_len,
                                       bool *found,
                                       ndpress_error **err);

// Writes an array or a view, under a name that is new. One that is compressed is written as it is, if the format
// can hold that.
ndpress_status ndpress_writer_write(ndpress_writer *writer,
                                    const char *name,
                                    size_t name_len,
                                    const ndpress_array *array,
                                    ndpress_error **err);

// Starts a tensor whose elements, of a fixed width, will come piece by piece in `order`.
ndpress_status ndpress_writer_begin(ndpress_writer *writer,
                                    const char *name,
                                    size_t name_len,
                                    ndpress_dtype dtype,
                                    const int64_t *shape,
                                    size_t rank,
                                    ndpress_order order,
                                    ndpress_error **err);

// Writes the next whole elements of the tensor that was begun.
ndpress_status ndpress_writer_write_piece(ndpress_writer *writer, const void *src, size_t src_len, ndpress_error **err);

// Ends the tensor that was begun. All its elements must have been written.
ndpress_status ndpress_writer_end(ndpress_writer *writer, ndpress_error **err);

// Makes all that was written durable: even if the writer is then killed, it can be read with the reader's option
// "salvage", and appended to. Only an archive can be flushed. Unless the writer appends, the first flush replaces a
// file that is at its path.
ndpress_status ndpress_writer_flush(ndpress_writer *writer, ndpress_error **err);

// Completes the file. The writer must still be freed.
ndpress_status ndpress_writer_finish(ndpress_writer *writer, ndpress_error **err);

// Gives the finished file of a writer that was opened on memory, once.
ndpress_status ndpress_writer_take_bytes(ndpress_writer *writer, ndpress_bytes **out, ndpress_error **err);

// Releases a writer. It never completes the file.
void ndpress_writer_free(ndpress_writer *writer);

// ==== One array as bytes ====
//
// Gives the array as checksummed bytes that describe themselves, and are also a valid .ndp file. A compressed array
// keeps its payload. A plain one is stored by `codec`, or without loss if that is NULL.
ndpress_status ndpress_array_to_bytes(const ndpress_context *context,
                                      const ndpress_array *array,
                                      const ndpress_codec *codec,
                                      ndpress_bytes **out,
                                      ndpress_error **err);

// Makes the array again. It is compressed if it was then. The bytes may be untrusted.
ndpress_status ndpress_array_from_bytes(const ndpress_context *context,
                                        const void *src,
                                        size_t src_len,
                                        ndpress_array **out,
                                        ndpress_error **err);

// ==== Many tensors in one call ====
//
// These are the fastest ways to load and to save a model: all threads work across the tensors, and a remote file is
// asked for them together. Progress counts the whole call. `name_lens` is NULL if all `names` are C strings.
//
// `ndpress_reader_read` for `count` tensors. Each of `out[0]` to `out[count - 1]` becomes an array to free, or NULL
// after a failure. "max_bytes" applies to their sum.
ndpress_status ndpress_reader_read_many(const ndpress_reader *reader,
                                        const char *const *names,
                                        const size_t *name_lens,
                                        size_t count,
                                        ndpress_array **out,
                                        ndpress_error **err);

// `ndpress_reader_read_into` for `count` tensors. The destinations must not overlap. If one is too short, none is
// touched.
ndpress_status ndpress_reader_read_many_into(const ndpress_reader *reader,
                                             const char *const *names,
                                             const size_t *name_lens,
                                             size_t count,
                                             ndpress_order order,
                                             void *const *dsts,
                                             const size_t *dst_lens,
                                             ndpress_error **err);

// `ndpress_writer_write` for `count` arrays, which gives the same file. If a name or a type is refused, nothing has
// been written.
ndpress_status ndpress_writer_write_many(ndpress_writer *writer,
                                         const char *const *names,
                                         const size_t *name_lens,
                                         size_t count,
                                         const ndpress_array *const *arrays,
                                         ndpress_error **err);

// ==== Bases ====
//
// An archive can store its tensors as differences from a base, which is any open reader. A base counts by its
// tensors, so an original and its lossless archive are the same base. Whoever is given a base keeps what it needs, so
// the base may be freed at once; its release callback then comes when the last of them is freed.
//
// Adds a base in which to look for what the input is stored against, before the reader is opened. Give every link of a
// chain, in any order, or a folder that holds them. Listing needs no base.
ndpress_status ndpress_reader_add_base(ndpress_reader *reader, const ndpress_reader *base, ndpress_error **err);

// Adds a base to store tensors against, before the writer is opened. The new archive cannot be read without it.
// Tensors are matched by name and shape. A base that needs a base must come with that, given here or to its reader.
ndpress_status ndpress_writer_add_base(ndpress_writer *writer, const ndpress_reader *base, ndpress_error **err);

// The number of bases that the input is stored against. Their own bases are not among them.
size_t ndpress_reader_base_count(const ndpress_reader *reader);

// Describes base `index`, or is NULL past the last one. `ndpress_reader_next` ends the life of this pointer.
const ndpress_base_use *ndpress_reader_base(const ndpress_reader *reader, size_t index);

// ==== Looking inside ====
//
// Whether tensor `index` is part of a folder's model. Those of PyTorch and GGUF files beside files of other formats are
// not, nor are those whose name a shard index gives to another file.
bool ndpress_reader_is_primary(const ndpress_reader *reader, size_t index);

// Gives the shortest name that reads tensor `index`: for one from a folder, without its path if that is enough.
ndpress_status ndpress_reader_unique_name(const ndpress_reader *reader,
                                          size_t index,
                                          ndpress_bytes **out,
                                          ndpress_error **err);

// The elements of all primary tensors.
uint64_t ndpress_reader_parameter_count(const ndpress_reader *reader);

// The number of element types among the primary tensors.
size_t ndpress_reader_total_count(const ndpress_reader *reader);

// Adds up the primary tensors of type `index`, or is NULL past the last one. The type with the most bytes is first.
// `ndpress_reader_next` ends the life of this pointer.
const ndpress_type_total *ndpress_reader_total(const ndpress_reader *reader, size_t index);

// Reads a tensor in bounded memory, and fills `statistics`. Strings and opaque types are `NDPRESS_ERR_UNSUPPORTED`.
ndpress_status ndpress_reader_statistics(const ndpress_reader *reader,
                                         const char *name,
                                         size_t name_len,
                                         ndpress_statistics *statistics,
                                         ndpress_error **err);

// Fails if a folder's shard index names a shard or a tensor that is not there, or cannot be read.
ndpress_status ndpress_reader_check_shards(const ndpress_reader *reader, ndpress_error **err);

// Gives the dicts, lists and scalars around a checkpoint's tensors, as the JSON text that docs/format-state.md
// describes. If the file has none, the call succeeds and `*out` is NULL.
ndpress_status ndpress_reader_state(const ndpress_reader *reader, ndpress_bytes **out, ndpress_error **err);

// Checks such text, and stores it. The tensors that it names are written like any other.
ndpress_status ndpress_writer_write_state(ndpress_writer *writer,
                                          const char *json,
                                          size_t json_len,
                                          ndpress_error **err);

// ==== Tasks ====
//
// A task does what the `ndpress` command does, to files and folders of any size, and with the same safeguards: an
// output is never an input, is no more readable than its input, and appears only if the input did not change meanwhile.
//
// Makes a task with the default options, and with the codecs, threads and limits of `context`.
ndpress_status ndpress_task_new(const ndpress_context *context, ndpress_task **out, ndpress_error **err);

// Sets an option. For "rule", "only", "exclude", "base" and "onto", each call adds one more. In a glob, `*` is any
// text, `?` any character and `[0-5]` one of a set. An option that has no effect on an output is named in the report's
// warnings.
//
// - "codec": "NAME[,KEY=VALUE]...", for the tensors that no rule matches. By default all are kept exactly. An
//   optimizer's state is rounded only if a rule or "only" names it.
// - "rule": "GLOB=NAME[,KEY=VALUE]...". The first that matches a tensor's name counts.
// - "only": a glob for the tensors that get "codec" in compressing, for those to convert, or for the files to take
//   out in decompressing.
// - "min_rank": tensors with fewer dimensions get neither "codec" nor "dtype".
// - "exclude": a glob for the files and folders to leave out of a folder.
// - "from" and "format": the format of the input and of the output; by default "auto".
// - "dtype": in converting, a new type for the tensors of its kind (floats, integers or complex numbers).
// - "tile": in converting to an archive, the shape of `ndpress_writer_use_tile`, as in "64,64".
// - "deflate" and "era": as for a writer.
// - "salvage": "true" takes what is sound of a damaged input, and reports the rest.
// - "overwrite": "true" replaces an existing output. Unlike a writer's, the default is "false".
// - "sync": "true" waits until the output is on disk. Unlike a writer's, the default is "false".
// - "remove_input": "true" removes the input of compressing or decompressing, once the output is on disk and holds
//   all of it.
// - "base" and "onto": a path, as for `ndpress_task_add_base` and `ndpress_task_add_onto`. It is opened at once.
// - "deduplicate": as for a writer. With "auto", the default, it is on in compressing from a path to a path.
ndpress_status ndpress_task_set(ndpress_task *task, const char *key, const char *value, ndpress_error **err);

// The option "codec", from a codec with the options that it has now.
ndpress_status ndpress_task_use_codec(ndpress_task *task, const ndpress_codec *codec, ndpress_error **err);

// The option "rule", from a codec with the options that it has now.
ndpress_status ndpress_task_add_rule(ndpress_task *task,
                                     const char *glob,
                                     const ndpress_codec *codec,
                                     ndpress_error **err);

// Adds a base. An input that needs a base is read with it. Otherwise an archive that is written by compressing or
// converting is stored against it. No output replaces a base, and no task removes one.
ndpress_status ndpress_task_add_base(ndpress_task *task, const ndpress_reader *base, ndpress_error **err);

// Adds a base for `ndpress_task_rebase` to store its output against.
ndpress_status ndpress_task_add_onto(ndpress_task *task, const ndpress_reader *base, ndpress_error **err);

// Refuses any output that would change this file or folder, such as an input whose turn has not come yet.
ndpress_status ndpress_task_protect(ndpress_task *task, const char *path, ndpress_error **err);

// Sets the progress callback. A cancelled task leaves no output at a path. `release(user)` is called when the callback
// is replaced, or the task freed.
ndpress_status ndpress_task_set_progress(ndpress_task *task,
                                         ndpress_progress_fn progress,
                                         ndpress_release_fn release,
                                         void *user,
                                         ndpress_error **err);

// Stores any file or folder in an archive. Without a lossy codec, decompressing gives it back.
ndpress_status ndpress_task_compress(const ndpress_task *task,
                                     const ndpress_input *input,
                                     const ndpress_output *output,
                                     ndpress_report **out,
                                     ndpress_error **err);

// Restores the file or folder that an archive was made from. One that had no source file is converted instead: to the
// format of the option or of the extension, or else to safetensors.
ndpress_status ndpress_task_decompress(const ndpress_task *task,
                                       const ndpress_input *input,
                                       const ndpress_output *output,
                                       ndpress_report **out,
                                       ndpress_error **err);

// Writes the input's tensors and metadata in the format of the option "format", or of the output's extension.
ndpress_status ndpress_task_convert(const ndpress_task *task,
                                    const ndpress_input *input,
                                    const ndpress_output *output,
                                    ndpress_report **out,
                                    ndpress_error **err);

// Writes an archive that restores the same as the input, and needs no base but those of "onto". It is the same base to
// other archives as the input is. Nothing is rounded again, so a lossy tensor that was a difference may grow.
ndpress_status ndpress_task_rebase(const ndpress_task *task,
                                   const ndpress_input *input,
                                   const ndpress_output *output,
                                   ndpress_report **out,
                                   ndpress_error **err);

// Decodes all of the input, and checks every checksum that its format has. Damage is `NDPRESS_ERR_CORRUPT`, and so is
// a file of a folder that seems meant to hold tensors, but cannot be read.
ndpress_status ndpress_task_verify(const ndpress_task *task,
                                   const ndpress_input *input,
                                   ndpress_report **out,
                                   ndpress_error **err);

// Releases a task. Its reports do not need it.
void ndpress_task_free(ndpress_task *task);

// Removes the temporary files of this process's unfinished outputs, for a program that is about to die of a signal.
// From then on, any call that would create or finish an output at a path waits for ever. This takes a lock, so call
// it from a thread, not from a signal handler.
void ndpress_abandon_outputs(void);

// Releases a report, and all that it points to.
void ndpress_report_free(ndpress_report *report);

// Compares the tensors of two inputs of any formats, in bounded memory. How they are stored does not count. Tensors are
// paired by their names with their paths, and the rest by their names alone. That they differ is no failure.
ndpress_status ndpress_task_diff(const ndpress_task *task,
                                 const ndpress_input *first,
                                 const ndpress_input *second,
                                 ndpress_diff **out,
                                 ndpress_error **err);

// Releases a diff, and all that it points to.
void ndpress_diff_free(ndpress_diff *diff);

// ==== DLPack ====
//
// Makes an array over a DLPack 1.x tensor in host memory, without a copy. It is read-only if the tensor is.
//
// On success ndpress owns the tensor, and calls its deleter when `ndpress_buffer_borrow` would call `release`.
// After a failure the tensor is still yours.
ndpress_status ndpress_array_from_dlpack(struct DLManagedTensorVersioned *tensor,
                                         ndpress_array **out,
                                         ndpress_error **err);

// The same for a tensor from before DLPack 1.0. That cannot say whether it may be written, so the array is
// read-only.
ndpress_status ndpress_array_from_dlpack_legacy(struct DLManagedTensor *tensor,
                                                ndpress_array **out,
                                                ndpress_error **err);

// Makes a DLPack tensor that shares the array's elements, and is released through its own `deleter`. It keeps them
// alive, and pinned as by `ndpress_array_pin`.
ndpress_status ndpress_array_to_dlpack(ndpress_array *array,
                                       struct DLManagedTensorVersioned **out,
                                       ndpress_error **err);

// The same for a consumer from before DLPack 1.0. That cannot be told not to write, so a read-only array is
// `NDPRESS_ERR_INVALID_STATE`.
ndpress_status ndpress_array_to_dlpack_legacy(ndpress_array *array, struct DLManagedTensor **out, ndpress_error **err);

// ==== Graph values ====
//
// Makes a value with a copy of `count` numbers of that kind, which fill the shape. `NDPRESS_VALUE_NULL` takes none,
// and any shape.
ndpress_status ndpress_value_from_numbers(ndpress_value_kind kind,
                                          const int64_t *shape,
                                          size_t rank,
                                          const void *numbers,
                                          size_t count,
                                          ndpress_value **out,
                                          ndpress_error **err);

// Makes a value with copies of `count` strings. `lens` gives each length, or is NULL if all are C strings.
ndpress_status ndpress_value_from_strings(const int64_t *shape,
                                          size_t rank,
                                          const char *const *strings,
                                          const size_t *lens,
                                          size_t count,
                                          ndpress_value **out,
                                          ndpress_error **err);

// Makes a value from `count` arrays, and shares their elements.
ndpress_status ndpress_value_from_arrays(const int64_t *shape,
                                         size_t rank,
                                         const ndpress_array *const *arrays,
                                         size_t count,
                                         ndpress_value **out,
                                         ndpress_error **err);

// What the elements are. A property that was saved without elements comes back as null.
ndpress_value_kind ndpress_value_kind_of(const ndpress_value *value);

// The number of dimensions.
size_t ndpress_value_rank(const ndpress_value *value);

// The size of each dimension.
const int64_t *ndpress_value_shape(const ndpress_value *value);

// The number of elements.
size_t ndpress_value_count(const ndpress_value *value);

// The elements if they are numbers of that kind, aligned for their type. Otherwise NULL.
const void *ndpress_value_numbers(const ndpress_value *value, ndpress_value_kind kind);

// String `index`, or NULL if there is none. Its length goes to `*len`, unless `len` is NULL.
const char *ndpress_value_string(const ndpress_value *value, size_t index, size_t *len);

// Gives array `index`, which shares its elements with the value and with the graph that it came from.
ndpress_status ndpress_value_array(const ndpress_value *value, size_t index, ndpress_array **out, ndpress_error **err);

// Whether the shapes are equal, and the elements have the same kind and bits.
bool ndpress_value_equals(const ndpress_value *x, const ndpress_value *y);

// Releases a value.
void ndpress_value_free(ndpress_value *value);

// ==== Graph items ====
//
// Makes a variable. `variable_type` is "VARIABLE" (trainable), "CONSTANT", "ARRAY" (a node's output) or
// "PLACEHOLDER". `array` is its stored value, which has the type `dtype` and shares its elements, or NULL.
ndpress_status ndpress_item_new_variable(const char *name,
                                         size_t name_len,
                                         const char *variable_type,
                                         ndpress_dtype dtype,
                                         const ndpress_array *array,
                                         ndpress_item **out,
                                         ndpress_error **err);

// Makes a node of the op called `op_name`, with that op's number. `op_type` is a name such as "CUSTOM", or NULL for
// the type that ND4J's logic or legacy op of that name has, and "CUSTOM" if there is none.
ndpress_status ndpress_item_new_node(const char *name,
                                     size_t name_len,
                                     const char *op_name,
                                     const char *op_type,
                                     ndpress_item **out,
                                     ndpress_error **err);

// Makes an updater state without arrays, for the variable of that name.
ndpress_status ndpress_item_new_updater_state(const char *name,
                                              size_t name_len,
                                              ndpress_item **out,
                                              ndpress_error **err);

// The list that the item belongs in.
ndpress_item_kind ndpress_item_kind_of(const ndpress_item *item);

// Gives the keys of the item's fields, as a list of strings.
ndpress_status ndpress_item_keys(const ndpress_item *item, ndpress_value **out, ndpress_error **err);

// Gives the value of one field. [] marks a list, and ? a field that may be null. Element types and other
// enumerations are read as names, and set by name or by number.
//
// variable       string: name, variable_type, dtype, control_deps[], control_deps_for_op[], control_deps_for_var[]
//                int: id[] (a number and an output index), device      long: shape[]?      array: array?
// node           string: name, op_name?, op_type, inputs[], outputs[], output_types[], type_args[], string_args[],
//                        control_deps[], var_control_deps[], control_dep_for[], scope_name?, properties[]
//                int: id, dimensions[], device, scope_id      long: op_num, int_args[]      double: float_args[]
//                bool: bool_args[]      array: scalar?      any: properties.NAME
// updater state  string: name, keys[]      array: arrays[]
//
// Inputs and outputs are names of variables. `properties` lists the names of the properties, and setting it removes
// those that it leaves out. Setting `properties.NAME` adds or replaces one. A property with a NUL in its name is
// listed and kept, but no key reaches it.
ndpress_status ndpress_item_get(const ndpress_item *item, const char *key, ndpress_value **out, ndpress_error **err);

// Changes one field. A NULL `value` is the null value, which clears a list or an optional field. Integers convert
// to the other width and to doubles where that keeps their value.
ndpress_status ndpress_item_set(ndpress_item *item, const char *key, const ndpress_value *value, ndpress_error **err);

// Whether all fields are equal, except for a node's id, its frame's id and the order of its properties.
bool ndpress_item_equals(const ndpress_item *x, const ndpress_item *y);

// Releases an item.
void ndpress_item_free(ndpress_item *item);

// ==== Graphs ====
//
// Makes an empty graph.
ndpress_status ndpress_graph_new(ndpress_graph **out, ndpress_error **err);

// Loads a graph file, in the current or the 2018 schema, or the archive that one was compressed to.
ndpress_status ndpress_graph_load(const ndpress_context *context,
                                  const char *path,
                                  ndpress_graph **out,
                                  ndpress_error **err);

// Loads a graph from the bytes of its file.
ndpress_status ndpress_graph_from_bytes(const ndpress_context *context,
                                        const void *src,
                                        size_t src_len,
                                        ndpress_graph **out,
                                        ndpress_error **err);

// Loads the graph that an open reader's input is, or was compressed from. This is the way from a stream or from
// callbacks. Any other input is `NDPRESS_ERR_UNSUPPORTED`.
ndpress_status ndpress_graph_from_reader(const ndpress_reader *reader, ndpress_graph **out, ndpress_error **err);

// Saves the graph, with what `ndpress_graph_complete` fills in. The file appears whole or not at all, and replaces
// any other. It is refused for a graph in the 2018 schema, while the field `dropped` is set, and from 2 GiB on.
ndpress_status ndpress_graph_save(const ndpress_graph *graph, const char *path, ndpress_error **err);

// Gives the bytes that `ndpress_graph_save` writes.
ndpress_status ndpress_graph_to_bytes(const ndpress_graph *graph, ndpress_bytes **out, ndpress_error **err);

// Checks that the names in the graph refer to something, and fills in what saving would. Ids are kept, unless they
// are 0 or taken. A node that gets an id also gets its `output_types` from its output variables, or missing variables
// from its `output_types`; an `enter` gets the id of the frame that its property `frameName` names; and a legacy
// reduction gets its `bool_args` from the property `keepDims`.
ndpress_status ndpress_graph_complete(ndpress_graph *graph, ndpress_error **err);

// Gives a list of strings, with one for each op that ND4J does not know: a misspelling, or an op of your own. Such a
// graph is saved all the same.
ndpress_status ndpress_graph_warnings(const ndpress_graph *graph, ndpress_value **out, ndpress_error **err);

// Gives the keys of the graph's fields, as a list of strings.
ndpress_status ndpress_graph_keys(const ndpress_graph *graph, ndpress_value **out, ndpress_error **err);

// Gives the value of one field, marked as for `ndpress_item_get`.
//
// long    id, configuration.id, configuration.footprint_forward, configuration.footprint_backward
// bool    configuration.timestats
// string  loss_variables[], outputs[], training_config? (JSON), configuration.execution_mode,
//         configuration.profiling_mode, configuration.output_mode, configuration.direction
//         dropped?: what the loaded file held that the graph does not; clear it to save without that
//         schema ("current" or "2018") and placeholders[], which can only be read
//
// If the loaded file had no configuration, its fields are null until one is set. They cannot be set to null.
ndpress_status ndpress_graph_get(const ndpress_graph *graph, const char *key, ndpress_value **out, ndpress_error **err);

// Changes one field, as `ndpress_item_set` does.
ndpress_status ndpress_graph_set(ndpress_graph *graph,
                                 const char *key,
                                 const ndpress_value *value,
                                 ndpress_error **err);

// The number of items of that kind.
size_t ndpress_graph_item_count(const ndpress_graph *graph, ndpress_item_kind kind);

// Gives a copy of item `index` of that kind, in the order of the file.
ndpress_status ndpress_graph_item(const ndpress_graph *graph,
                                  ndpress_item_kind kind,
                                  size_t index,
                                  ndpress_item **out,
                                  ndpress_error **err);

// Gives the index of the item of that kind and name, in constant time. None is `NDPRESS_ERR_NOT_FOUND`.
ndpress_status ndpress_graph_find(const ndpress_graph *graph,
                                  ndpress_item_kind kind,
                                  const char *name,
                                  size_t name_len,
                                  size_t *index,
                                  ndpress_error **err);

// Appends a copy of `item`, whose name must be new among its kind. It may refer to items that are added later.
ndpress_status ndpress_graph_add(ndpress_graph *graph, const ndpress_item *item, ndpress_error **err);

// Puts a copy of `item` in the place of the one of its kind that is called `name`.
ndpress_status ndpress_graph_replace(ndpress_graph *graph,
                                     const char *name,
                                     size_t name_len,
                                     const ndpress_item *item,
                                     ndpress_error **err);

// Removes an item. Those after it move up.
ndpress_status ndpress_graph_remove(ndpress_graph *graph,
                                    ndpress_item_kind kind,
                                    const char *name,
                                    size_t name_len,
                                    ndpress_error **err);

// Renames a variable, also wherever the graph refers to it, except in `training_config`.
ndpress_status ndpress_graph_rename_variable(ndpress_graph *graph,
                                             const char *name,
                                             size_t name_len,
                                             const char *new_name,
                                             size_t new_name_len,
                                             ndpress_error **err);

// Whether the fields, items and ids are equal. A graph that was built equals its loaded copy once it is complete.
bool ndpress_graph_equals(const ndpress_graph *x, const ndpress_graph *y);

// Releases a graph. Its items, values and arrays do not need it.
void ndpress_graph_free(ndpress_graph *graph);

// ==== SameDiff's FlatBuffers mapping ====
//
// Gives the byte that a graph file stores for the value of that name, in any case.
ndpress_status ndpress_flat_code(ndpress_flat_enum enumeration, const char *name, int8_t *code, ndpress_error **err);

// Gives the name of the value that a byte stands for, as text.
ndpress_status ndpress_flat_name(ndpress_flat_enum enumeration, int8_t code, ndpress_bytes **out, ndpress_error **err);

// Gives the number of an op, whose type is given as for `ndpress_item_new_node`. A custom op's is the hash of its
// name, or of the name that it is an alias of. An unknown logic or legacy name is an error.
ndpress_status ndpress_flat_op_number(const char *op_name, const char *op_type, int64_t *number, ndpress_error **err);

// Gives a FlatBuffer whose root is `node` as a FlatNode. Its inputs must be variables of `graph` that have ids, as
// they do after loading or `ndpress_graph_complete`.
ndpress_status ndpress_graph_node_to_flat(const ndpress_graph *graph,
                                          const ndpress_item *node,
                                          ndpress_bytes **out,
                                          ndpress_error **err);

// Reads a FlatNode, and looks its inputs up by id among the graph's variables.
ndpress_status ndpress_graph_node_from_flat(const ndpress_context *context,
                                            const ndpress_graph *graph,
                                            const void *src,
                                            size_t src_len,
                                            ndpress_item **out,
                                            ndpress_error **err);

// ND4J's `cloneViaSerialize`: writes `node` as a FlatNode and reads it back. The clone equals `node`, shares no array
// with it, and has the id 0 and the frame id 1. On the way the graph's variables are numbered: by position if `names`
// and `numbers` are NULL, or else by those lists of strings and of as many ints, which must have every input.
ndpress_status ndpress_graph_clone_node(const ndpress_graph *graph,
                                        const ndpress_item *node,
                                        const ndpress_value *names,
                                        const ndpress_value *numbers,
                                        ndpress_item **out,
                                        ndpress_error **err);

// Gives a FlatBuffer whose root is FlatProperties: one property of that name. A NULL `value` is the null value.
ndpress_status ndpress_property_to_flat(const char *name,
                                        size_t name_len,
                                        const ndpress_value *value,
                                        ndpress_bytes **out,
                                        ndpress_error **err);

// Reads FlatProperties. Unless `name` is NULL, `*name` receives the property's name as text, under the rules of `out`.
ndpress_status ndpress_property_from_flat(const ndpress_context *context,
                                          const void *src,
                                          size_t src_len,
                                          ndpress_bytes **name,
                                          ndpress_value **out,
                                          ndpress_error **err);

// Gives a FlatBuffer whose root is `array` as a FlatArray. A compressed array is stored plain.
ndpress_status ndpress_array_to_flat(const ndpress_array *array, ndpress_bytes **out, ndpress_error **err);

// Reads a FlatArray.
ndpress_status ndpress_array_from_flat(const ndpress_context *context,
                                       const void *src,
                                       size_t src_len,
                                       ndpress_array **out,
                                       ndpress_error **err);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* NDPRESS_H */

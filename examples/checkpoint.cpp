// Saves a layer to checkpoint.ndp, its weights in 8 bits and its bias exactly, and says what that lost.
#include <cmath>
#include <iostream>
#include <ndpress.hpp>

int main() try {
    std::vector<float> weight_values(2 * 4096), bias_values{0.5f, -0.25f};
    for (std::size_t i = 0; i < weight_values.size(); i++) weight_values[i] = std::sin(static_cast<float>(i)) / 8;
    const auto weights = ndpress::Array::borrow(weight_values, {2, 4096});
    const auto bias = ndpress::Array::borrow(bias_values, {2});

    ndpress::Writer writer("checkpoint.ndp");
    writer.write("bias", bias);
    writer.use_codec(ndpress::Codec("Q8_0"));
    writer.write("weights", weights);
    writer.finish();

    const ndpress::Reader reader("checkpoint.ndp");
    const ndpress::TensorInfo info = reader.find("weights");
    const ndpress::Loss loss = weights.loss(reader.read("weights"));
    std::cout << info.nbytes << " bytes became " << info.stored_len << ", with a largest error of "
              << loss.max_abs_error << "\n";
    return reader.read("bias").equals(bias) && loss.max_abs_error < 0.001 ? 0 : 1;
} catch (const ndpress::Error &error) {
    std::cerr << error.what() << "\n";
    return 1;
}

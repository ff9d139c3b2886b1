// Lists the devices, and prints the best class of each image.

#include <lamina.h>

#include <iostream>

int main(int argc, char** argv) try {
    if (argc < 3) {
        std::cerr << "Usage: classify MODEL IMAGE_OR_FOLDER...\n";
        return 2;
    }
    for (const lamina::api::Device& device : lamina::api::devices())
        std::cerr << device.id << ": " << (device.usable ? device.name : device.reason) << '\n';

    lamina::api::Network network(argv[1]);
    network.setBatch(4);
    for (const lamina::api::Item& item : network.runFiles({argv + 2, argv + argc}).items)
        std::cout << item.name << ": " << (item.top.empty() ? item.error : item.top[0].label) << '\n';
} catch (const lamina::api::Error& error) {
    std::cerr << "Error: " << error.what() << '\n';
    return 1;
}

// load PATH [statistics]: loads a file with easy_profiler's reader.
#include <easy/reader.h>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  profiler::BeginEndTime times;
  profiler::SerializedData block_bytes, descriptor_bytes;
  profiler::descriptors_list_t descriptors;
  profiler::blocks_t blocks;
  profiler::thread_blocks_tree_t trees;
  profiler::bookmarks_t bookmarks;
  uint32_t descriptor_count = 0, version = 0;
  profiler::processid_t pid = 0;
  auto count =
      fillTreesFromFile(argv[1], times, block_bytes, descriptor_bytes, descriptors, blocks, trees,
                        bookmarks, descriptor_count, version, pid, argc > 2, std::cerr);
  std::_Exit(count == 0);  // freeing the trees is no part of loading
}

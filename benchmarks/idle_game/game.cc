// A game that does almost nothing: two seats take 21 turns in all, among seven options each time.
#include <cstdio>

int main() {
  char line[4096];
  while (std::fgets(line, sizeof line, stdin)) {
    for (int turn = 0; turn < 21; turn++) {
      int seat = turn % 2;
      std::printf("send %d turn %d\n", seat, turn);
      for (int option = 0; option < 7; option++) std::printf("option %d %d\n", seat, option);
      std::printf("ask %d\n", seat);
      std::fflush(stdout);
      if (!std::fgets(line, sizeof line, stdin)) return 0;
    }
    std::printf("end 1 1\n");
    std::fflush(stdout);
  }
}

// The rules of Chase. rules.md has them in words, with the lines that a bot reads.
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

using Cell = std::pair<int, int>;  // x and y
const std::map<std::string, Cell> MOVES = {
    {"N", {0, -1}}, {"E", {1, 0}}, {"S", {0, 1}}, {"W", {-1, 0}}, {"STAY", {0, 0}}};
const char* const ROLES[] = {"cop", "robber"};
const int COP = 0, ROBBER = 1, COINS = 3;

std::ostream& operator<<(std::ostream& out, Cell cell) {
  return out << cell.first << " " << cell.second;
}

struct Match {
  std::vector<std::string> rows;
  Cell at[2] = {{-1, -1}, {-1, -1}};
  std::set<Cell> coins;

  Match(const std::string& map, unsigned seed) {
    if (map == "-") rows = {"C......", ".##.##.", ".......", ".##.##.", "......R"};
    std::ifstream file(map);
    for (std::string row; file >> row;) rows.push_back(row);
    std::vector<Cell> free;
    for (int y = 0; y < int(rows.size()); y++) {
      for (int x = 0; x < int(rows[y].size()); x++) {
        char& mark = rows[y][x];
        if (mark == 'C' || mark == 'R') at[mark == 'R'] = {x, y};
        if (mark == '.') free.push_back({x, y});
        if (mark != '#') mark = '.';
      }
    }
    if (at[COP].first < 0 || at[ROBBER].first < 0 || free.size() < COINS) {
      std::cerr << "A map needs a C, an R and at least " << COINS << " dots.\n";
      std::exit(1);
    }
    for (std::mt19937 luck(seed); coins.size() < COINS;) coins.insert(free[luck() % free.size()]);
  }

  Cell after(int seat, const std::string& move) const {
    return {at[seat].first + MOVES.at(move).first, at[seat].second + MOVES.at(move).second};
  }

  bool is_legal(int seat, const std::string& move) const {
    if (!MOVES.count(move)) return false;
    auto [x, y] = after(seat, move);
    return y >= 0 && y < int(rows.size()) && x >= 0 && x < int(rows[y].size()) && rows[y][x] != '#';
  }

  void introduce() const {
    for (int seat : {COP, ROBBER}) {
      std::cout << "send " << seat << " " << ROLES[seat] << " " << rows.size();
      for (const auto& row : rows) std::cout << " " << row;
      std::cout << "\n";
    }
    for (const auto& row : rows) std::cout << "show " << row << "\n";
  }

  void show(int turn) const {
    std::cout << "show Turn " << turn << ": cop " << at[COP] << ", robber " << at[ROBBER];
    for (Cell coin : coins) std::cout << ", coin " << coin;
    std::cout << "\n";
  }

  void ask() const {
    for (int seat : {COP, ROBBER}) {
      std::cout << "send " << seat << " " << at[COP] << " " << at[ROBBER];
      // The cop does not know where the coins are.
      if (seat == ROBBER) for (Cell coin : coins) std::cout << " " << coin;
      std::cout << "\n";
      for (const auto& [move, _] : MOVES) {
        if (is_legal(seat, move)) std::cout << "option " << seat << " " << move << "\n";
      }
    }
    std::cout << "ask 0 1" << std::endl;
  }

  Cell read_move(int seat) const {
    std::string line, word, move;
    if (!std::getline(std::cin, line)) std::exit(0);
    std::istringstream(line) >> word >> word >> move;  // answer SEAT MOVE
    if (is_legal(seat, move)) return after(seat, move);
    std::cout << "illegal " << seat << " a move is N, E, S, W or STAY, and not into a wall\n";
    return at[seat];
  }

  int winner(int turns) {
    introduce();
    show(0);
    for (int turn = 1; turn <= turns; turn++) {
      ask();
      Cell cop = read_move(COP), robber = read_move(ROBBER);
      bool is_caught = cop == robber || (cop == at[ROBBER] && robber == at[COP]);
      at[COP] = cop;
      at[ROBBER] = robber;
      if (!is_caught) coins.erase(robber);
      show(turn);
      if (is_caught) return COP;
      if (coins.empty()) return ROBBER;
    }
    return COP;
  }
};

int main() {
  int turns = 0;
  for (std::string line, word, map; std::getline(std::cin, line);) {
    std::istringstream words(line);
    words >> word;
    if (word == "set") {
      words >> word >> turns;
    } else if (word == "start") {
      unsigned seats, seed;
      words >> seats >> seed >> map;
      int winner = Match(map, seed).winner(turns);
      std::cout << (winner == COP ? "end 1 2" : "end 2 1") << std::endl;
    }
  }
}

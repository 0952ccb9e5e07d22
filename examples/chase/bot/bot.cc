// As the cop it takes the shortest way to the robber. As the robber it takes the shortest way to a
// coin, and keeps out of the cop's reach.
#include <iostream>
#include <map>
#include <queue>
#include <sstream>
#include <string>
#include <vector>

using Cell = std::pair<int, int>;  // x and y
const std::map<std::string, Cell> MOVES = {
    {"N", {0, -1}}, {"E", {1, 0}}, {"S", {0, 1}}, {"W", {-1, 0}}, {"STAY", {0, 0}}};
const int FAR = 1000;
std::vector<std::string> rows;

std::map<std::string, Cell> moves_from(Cell from) {
  std::map<std::string, Cell> legal;
  for (auto [move, by] : MOVES) {
    int x = from.first + by.first, y = from.second + by.second;
    bool is_inside = y >= 0 && y < int(rows.size()) && x >= 0 && x < int(rows[y].size());
    if (is_inside && rows[y][x] != '#') legal[move] = {x, y};
  }
  return legal;
}

// For each cell, the number of moves to the nearest of the goals.
std::map<Cell, int> distances(const std::vector<Cell>& goals) {
  std::map<Cell, int> found;
  std::queue<Cell> next;
  for (Cell goal : goals) found[goal] = 0, next.push(goal);
  for (; !next.empty(); next.pop()) {
    for (auto [_, cell] : moves_from(next.front())) {
      if (found.emplace(cell, found[next.front()] + 1).second) next.push(cell);
    }
  }
  return found;
}

int main() {
  std::string role, line;
  int height;
  std::cin >> role >> height;
  rows.resize(height);
  for (auto& row : rows) std::cin >> row;

  while (std::getline(std::cin >> std::ws, line)) {
    std::istringstream numbers(line);
    std::vector<Cell> cells;
    for (int x, y; numbers >> x >> y;) cells.push_back({x, y});
    Cell cop = cells[0], robber = cells[1];
    bool is_cop = role == "cop";
    auto to_goal = distances(is_cop ? std::vector{robber} : std::vector(cells.begin() + 2, cells.end()));
    auto to_cop = distances({cop});

    std::map<int, std::string> by_cost;
    for (auto [move, cell] : moves_from(is_cop ? cop : robber)) {
      bool is_risky = !is_cop && to_cop.count(cell) && to_cop[cell] <= 1;
      by_cost[to_goal[cell] + (is_risky ? FAR : 0)] = move;
    }
    std::cout << by_cost.begin()->second << std::endl;
  }
}

// See named_data.c.
#include <array>
#include <atomic>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

struct Body {
    double x, y, mass;
};

struct Counted {
    long uses;
};

struct Table : Counted {
    std::vector<int> slots_;
    std::unique_ptr<Body> first_;
    std::atomic<long> hits_;
    std::array<short, 32> small_;
    size_t size_;

    int find(size_t key) const;
    double first_mass() const;
    void hit(int which);
};

APART int Table::find(size_t key) const
{
    return slots_[key % size_]; // names: this->size_ this->slots_[] also: this->slots_._M_start
}

APART double Table::first_mass() const
{
    return first_->mass; // names: this->first_->mass also: this->first_
}

APART void Table::hit(int which)
{
    hits_++;         // names: this->hits_
    small_[which]++; // names: this->small_[]
    uses++;          // names: this->uses
}

APART long total(const std::vector<long> &v)
{
    return std::accumulate(v.begin(), v.end(), 0L); // names: v[] also: v._M_start v._M_finish
}

APART double weigh(const std::vector<Body> &bodies)
{
    double sum = 0;
    for (size_t i = 0; i < bodies.size(); i++)
        sum += bodies[i].mass; // names: bodies[].mass also: bodies._M_start
    return sum;
}

APART int cell(const std::vector<std::vector<int>> &rows, int i, int j)
{
    return rows[i][j]; // names: rows[][] also: rows._M_start rows[]._M_start
}

APART char letter(const std::string &word, int i)
{
    return word[i]; // names: word[] also: word._M_p
}

int main() {}

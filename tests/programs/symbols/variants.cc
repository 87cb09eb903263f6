// Functions for which compilers make several symbols. Each of them runs ROUNDS times, unless it says
// otherwise.
#define KEEP __attribute__((noinline))
enum { ROUNDS = 100 };
static volatile int sink;

struct Shape {
    KEEP Shape()
    {
        sink += 1;
    }
    KEEP virtual ~Shape()
    {
        sink += 2;
    }
};

struct Printable {
    virtual void print() = 0;
    virtual Printable *self() = 0;
    KEEP virtual ~Printable()
    {
        sink += 3;
    }
};

// Reached through its second base, and so through thunks.
struct Circle : Shape, Printable {
    KEEP Circle();
    KEEP ~Circle() override;
    KEEP void print() override;
    KEEP Circle *self() override;
};
Circle::Circle()
{
    sink += 4;
}
Circle::~Circle()
{
    sink += 5;
}
void Circle::print()
{
    sink += 6;
}
Circle *Circle::self()
{
    return sink += 7, this;
}

struct Stream {
    virtual void flush() = 0;
    KEEP virtual ~Stream()
    {
        sink += 8;
    }
};

// With a virtual base, the complete and the base object's variants differ. Runs 2 * ROUNDS times.
struct Reader : virtual Stream {
    KEEP Reader()
    {
        sink += 9;
    }
    KEEP ~Reader() override
    {
        sink += 10;
    }
    KEEP void flush() override
    {
        sink += 11;
    }
};

struct File : Reader {
    KEEP File()
    {
        sink += 12;
    }
    KEEP ~File() override
    {
        sink += 13;
    }
};

// True recursion: all but the first of its calls are its own.
struct Link {
    Link *next;
    KEEP virtual ~Link()
    {
        delete next;
        sink += 14;
    }
};

template <class Base> KEEP static Base *hide(Base *object)
{
    __asm__ volatile("" : "+r"(object));
    return object;
}

int main()
{
    Link *list = nullptr;
    for (int i = 0; i < ROUNDS; i++) {
        Printable *circle = hide<Printable>(new Circle);
        circle->self()->print();
        delete circle;
        Stream *reader = hide<Stream>(new Reader);
        reader->flush();
        delete reader;
        File file;
        Link *link = new Link;
        link->next = list;
        list = hide(link);
    }
    delete list;
}

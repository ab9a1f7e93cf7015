// Four tellers share one lock, and each holds it while it waits for a slow ledger.
#include <pthread.h>
#include <unistd.h>

enum {
    TELLERS = 4,
    DEPOSITS = 25
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long balance;

static void write_ledger(void)
{
    usleep(10000);
}

static void deposit(long amount)
{
    pthread_mutex_lock(&lock);
    balance += amount;
    write_ledger();
    pthread_mutex_unlock(&lock);
}

static void *serve(void *unused)
{
    for (int i = 0; i < DEPOSITS; i++)
        deposit(i);
    return unused;
}

int main(void)
{
    pthread_t tellers[TELLERS];
    for (int i = 0; i < TELLERS; i++)
        pthread_create(&tellers[i], NULL, serve, NULL);
    for (int i = 0; i < TELLERS; i++)
        pthread_join(tellers[i], NULL);
    return balance == 0;
}

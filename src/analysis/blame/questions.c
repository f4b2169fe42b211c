#include "analysis/blame/questions.h"

bool questions_open(struct questions *questions)
{
    *questions = (struct questions){TABLE_OF(struct question, 3)};
    questions_look_up(questions, QUESTION_WHOLE, (struct wait_group){0});
    return questions->all.entries.count;
}

void questions_close(struct questions *questions)
{
    TABLE_EACH (struct question, question, &questions->all)
        array_free(&question->profile.times);
    table_free(&questions->all);
}

size_t questions_look_up(struct questions *questions, enum question_kind kind,
                         struct wait_group group)
{
    struct question *question =
        table_get(&questions->all, (uint64_t[]){kind, group.late_rank, group.path});
    if (!question)
        return 0;
    question->profile.times.item_size = sizeof(struct activity_time);
    return questions->latest[kind] = (size_t)(question - question_at(questions, 0));
}
